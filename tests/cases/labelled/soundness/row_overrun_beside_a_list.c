// kbprove: none
// Shapes prove the list, and know no rows.
// verdict: not VALID
#include <stdio.h>
#include <stdlib.h>
struct node { struct node *next; int key; };
static const char names[2][8] = {"a", "b"};
int main(void) {
    int m[2][2] = {{1, 2}, {3, 4}}, *row = m[0];
    struct node *head = 0;
    puts(names[1]);
    while (rand()) {
        struct node *n = malloc(sizeof *n);
        if (!n) break;
        n->key = row[2], n->next = head, head = n;
    }
    while (head) { struct node *next = head->next; free(head); head = next; }
}
