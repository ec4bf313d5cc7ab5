// kbprove: dll
// A global that `main` never names is still live when it returns.
struct node { struct node *next, *prev; };
struct node ring;
int main(void) { return 0; } // expect: refuted
