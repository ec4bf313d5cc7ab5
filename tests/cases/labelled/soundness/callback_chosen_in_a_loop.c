// kbprove: none
// A callback that a loop chooses may be any of those that it chooses among.
// verdict: not VALID
static int divide(int x) { return 100 / x; }
static int twice(int x) { return x + x; }
void install(int (*)(int));
int setup(int argc, char **argv) {
  int (*op)(int) = twice;
  for (int i = 1; i < argc; i++) if (argv[i][0] == 'd') op = divide;
  install(op);
  return divide(5) + twice(1);
}
