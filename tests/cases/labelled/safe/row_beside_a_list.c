// kbprove: none
// The use of a row does not keep shapes from proving the list.
// verdict: VALID
#include <stdio.h>
#include <stdlib.h>
struct node { struct node *next; int key; };
static const char names[2][8] = {"a", "b"};
int main(void) {
    int m[2][2] = {{1, 2}, {3, 4}}, *row = m[1];
    struct node *head = 0;
    puts(names[1]);
    while (rand()) {
        struct node *n = malloc(sizeof *n);
        if (!n) break;
        n->key = row[1], n->next = head, head = n;
    }
    while (head) { struct node *next = head->next; free(head); head = next; }
}
