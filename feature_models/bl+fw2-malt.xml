<?xml version="1.0" encoding="UTF-8"?>
<!-- BL and the real vectors of the top three stack items, in MaltParser's notation: the same as bl+fw2. -->
<featuremodels>
  <featuremodel name="bl+fw2">
    <feature>InputColumn(FORM, Stack[0])</feature>
    <feature>InputColumn(FORM, Stack[1])</feature>
    <feature>InputColumn(FORM, Stack[2])</feature>
    <feature>InputColumn(FORM, Lookahead[0])</feature>
    <feature>InputColumn(FORM, Lookahead[1])</feature>
    <feature>InputColumn(FORM, ldep(Stack[0]))</feature>
    <feature>InputColumn(FORM, rdep(Stack[0]))</feature>
    <feature>InputColumn(POSTAG, Stack[0])</feature>
    <feature>InputColumn(POSTAG, Stack[1])</feature>
    <feature>InputColumn(POSTAG, Stack[2])</feature>
    <feature>InputColumn(POSTAG, Stack[3])</feature>
    <feature>InputColumn(POSTAG, Lookahead[0])</feature>
    <feature>InputColumn(POSTAG, Lookahead[1])</feature>
    <feature>InputColumn(POSTAG, Lookahead[2])</feature>
    <feature>InputColumn(POSTAG, ldep(Stack[0]))</feature>
    <feature>InputColumn(POSTAG, rdep(Stack[0]))</feature>
    <feature>InputColumn(POSTAG, ldep(Stack[1]))</feature>
    <feature>InputColumn(POSTAG, rdep(Stack[1]))</feature>
    <feature>OutputColumn(DEPREL, ldep(Stack[0]))</feature>
    <feature>OutputColumn(DEPREL, rdep(Stack[0]))</feature>
    <feature>Merge(InputColumn(POSTAG, Stack[0]), InputColumn(POSTAG, Stack[1]))</feature>
    <feature>Merge(InputColumn(FORM, Stack[0]), InputColumn(FORM, Lookahead[0]))</feature>
    <feature>Merge(InputColumn(POSTAG, Stack[0]), InputColumn(FORM, Stack[0]))</feature>
    <feature>Merge(InputColumn(POSTAG, Stack[1]), InputColumn(FORM, Stack[1]))</feature>
    <feature>Merge(InputColumn(POSTAG, Lookahead[0]), InputColumn(FORM, Lookahead[0]))</feature>
    <feature>Merge(OutputColumn(DEPREL, rdep(Stack[1])), OutputColumn(DEPREL, ldep(Stack[0])))</feature>
    <feature>Merge3(InputColumn(POSTAG, Stack[0]), InputColumn(POSTAG, Stack[1]), InputColumn(POSTAG, Lookahead[0]))</feature>
    <feature>Merge3(InputColumn(POSTAG, Stack[0]), InputColumn(POSTAG, Stack[1]), InputColumn(POSTAG, Stack[2]))</feature>
    <feature>Merge3(InputColumn(POSTAG, Stack[0]), InputColumn(POSTAG, Lookahead[0]), InputColumn(POSTAG, Lookahead[1]))</feature>
    <feature>Merge3(InputColumn(POSTAG, Lookahead[0]), InputColumn(POSTAG, Lookahead[1]), InputColumn(POSTAG, Lookahead[2]))</feature>
    <feature>Merge3(InputColumn(POSTAG, Lookahead[1]), InputColumn(POSTAG, Lookahead[2]), InputColumn(POSTAG, Lookahead[3]))</feature>
    <feature>Merge3(InputColumn(POSTAG, rdep(Stack[1])), InputColumn(POSTAG, ldep(Stack[1])), InputColumn(POSTAG, Stack[1]))</feature>
    <feature>Merge3(InputColumn(POSTAG, Stack[1]), OutputColumn(DEPREL, ldep(Stack[1])), OutputColumn(DEPREL, rdep(Stack[1])))</feature>
    <feature>WordVector(Stack[0])</feature>
    <feature>WordVector(Stack[1])</feature>
    <feature>WordVector(Stack[2])</feature>
  </featuremodel>
</featuremodels>
