// kbprove: none
// The two ends of one list are not needed to be two lists.
// verdict: INVALID
#include <stdlib.h>
#include <string.h>
#include <stdio.h>
typedef struct N { int k; struct N *next; } N;
void f(N **head, N **tail, int k){ while(*head && (*head)->k<k){N *d=*head; *head=d->next; free(d);} 
 N *n=malloc(sizeof *n); if(!n) return; n->k=k; n->next=NULL; if(*tail) (*tail)->next=n; else *head=n; *tail=n; }
