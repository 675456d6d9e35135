"""Jobs built on models: experiments, tuning, distillation, batches, pictures, help for annotators."""
