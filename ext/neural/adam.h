/* Adam (Kingma and Ba 2015) with decoupled weight decay. Any correction of bias is in the caller's rate. */
#include <math.h>

#include "common/floats.h"

typedef struct { float square_share, square_floor, weight_decay, gradient_bound, weight_bound; } AdamRule;

/* A step up the gradient. 1e-12 and the rule's floor keep the two moments from becoming subnormal. */
VECTORISED(void, ascend,
           (float *__restrict weights, float *__restrict means, float *__restrict squares, const float *gradient,
            ptrdiff_t n, float rate, AdamRule rule),
           (weights, means, squares, gradient, n, rate, rule)) {
    for (ptrdiff_t j = 0; j < n; j++) {
        float g = clamped(gradient[j], rule.gradient_bound);
        means[j] = (0.9f * means[j] + 0.1f * g + 1e-12f) - 1e-12f;
        squares[j] = (1 - rule.square_share) * squares[j] + rule.square_share * g * g + rule.square_floor;
        float step = means[j] / sqrtf(squares[j]) - rule.weight_decay * weights[j];
        weights[j] = clamped(weights[j] + rate * step, rule.weight_bound);
    }
}
