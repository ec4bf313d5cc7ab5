// kbprove: none
// Under the quantifier, the name is the variable's.
// verdict: not VALID
/*@ logic integer n = 3; lemma positive: \forall int n; n > 0; */
