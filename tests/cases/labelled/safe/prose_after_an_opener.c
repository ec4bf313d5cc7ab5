// kbprove: none
// None of these comments is an annotation.
// verdict: VALID
/*@ Copyright (c) 2020 Jane <jane@example.org> */
int first;
/*@ Helper routines (internal) */
int second;
//@ TODO: tidy this up (later)
int same(int *p) {
    //@ only used when n > 0
    int n = *p;
    //@ old -> new
    return n;
}
