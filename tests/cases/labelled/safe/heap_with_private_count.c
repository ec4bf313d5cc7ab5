// kbprove: none
// No caller can make `out` point at `count`, whose address is never taken.
// verdict: VALID
static int keys[64];
static int count;

int push(int key)
{
    if (count == 64)
        return -1;
    int i = count++;
    for (; i > 0 && keys[(i - 1) / 2] > key; i = (i - 1) / 2)
        keys[i] = keys[(i - 1) / 2];
    keys[i] = key;
    return 0;
}

int pop(int *out)
{
    if (count == 0)
        return -1;
    *out = keys[0];
    keys[0] = keys[--count];
    return 0;
}
