long half(long x) { return x > 1000 ? 0 : x / 2; }
