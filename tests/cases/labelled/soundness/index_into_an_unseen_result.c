// kbprove: none
// No caller has a say in how far a result of unseen code leads.
// verdict: not VALID
char *buffer(void);
void mark(int at) { char *b = buffer(); if (b) b[at] = 1; }
