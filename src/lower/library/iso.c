// The functions whose names ISO C reserves, so that they have these meanings however a program declares them. The
// numbers are those of the sections of C17. What is `static` is a helper.

// 7.4 <ctype.h>. Beyond ASCII, the locale decides. A counterexample takes the "C" locale.

static void character(int c) { __kb_require(c >= -128 && c <= 255, "is given a number that is no character"); }

static int everywhere(int c, _Bool holds)
{
    character(c);
    int result = __kb_result();
    __VERIFIER_assume((result != 0) == holds);
    return result;
}

static _Bool among(int c, int first, int last) { return c >= first && c <= last; }
static _Bool letter(int c) { return among(c | 32, 'a', 'z'); }

static int class(int c, _Bool holds)
{
    int result = everywhere(c, holds);
    _Bool is_plain = __kb_example();
    return is_plain | among(c, -1, 127) ? result : (int)__kb_unknown();
}

int isalnum(int c) { return class(c, letter(c) | among(c, '0', '9')); }
int isalpha(int c) { return class(c, letter(c)); }
int isblank(int c) { return class(c, c == ' ' || c == '\t'); }
int iscntrl(int c) { return class(c, among(c, 0, 31) | (c == 127)); }
int isdigit(int c) { return everywhere(c, among(c, '0', '9')); }
int isgraph(int c) { return class(c, among(c, 33, 126)); }
int islower(int c) { return class(c, among(c, 'a', 'z')); }
int isprint(int c) { return class(c, among(c, 32, 126)); }
int ispunct(int c) { return class(c, among(c, 33, 126) & !letter(c) & !among(c, '0', '9')); }
int isspace(int c) { return class(c, (c == ' ') | among(c, '\t', '\r')); }
int isupper(int c) { return class(c, among(c, 'A', 'Z')); }
int isxdigit(int c) { return everywhere(c, among(c, '0', '9') | among(c | 32, 'a', 'f')); }
int isascii(int c) { return (c & ~127) == 0; }

static int other_case(int c)
{
    return among(c, -1, 127) ? c : among(c, -128, 255) ? (unsigned char)__kb_unknown() : (int)__kb_unknown();
}

int tolower(int c) { return among(c, 'A', 'Z') ? c + 32 : other_case(c); }
int toupper(int c) { return among(c, 'a', 'z') ? c - 32 : other_case(c); }

// 7.12 <math.h>, and the arithmetic of 7.22 <stdlib.h>.

numeric acos, asin, atan, atan2, cos, sin, tan, acosh, asinh, atanh, cosh, sinh, tanh, exp, exp2, expm1, ilogb, ldexp,
    log, log10, log1p, log2, logb, scalbn, scalbln, cbrt, fabs, hypot, pow, sqrt, erf, erfc, tgamma, ceil, floor,
    nearbyint, rint, lrint, llrint, round, lround, llround, trunc, fmod, remainder, copysign, nextafter, nexttoward,
    fdim, fmax, fmin, fma, clock, difftime, srand;

long long lldiv(long long a, long long b) { return a / b, __kb_unknown(); }
long long ldiv(long a, long b) { return lldiv(a, b); }
long long div(int a, int b) { return lldiv(a, b); }

// A floating-point argument that a model takes as an integer is its bits. The sign of the gamma function at 0 is 1.
double lgamma(unsigned long long x)
{
    _Bool is_zero = __kb_example();
    __VERIFIER_assume(!is_zero || x == 0);
    signgam = is_zero ? 1 : __kb_unknown();
    return outcome();
}

// 7.21 <stdio.h>

static void *opened(void) { return fails() ? 0 : __kb_open(); }

static int next_character(void)
{
    __kb_errno();
    int result = __kb_result();
    __VERIFIER_assume(result >= -1 && result <= 255);
    return result;
}

// An unmodelled result that is 0 if all goes well.
static int usually_zero(void)
{
    int result = __kb_example() ? 0 : __kb_unknown();
    __kb_excuse(result);
    return result;
}

static size_t product(size_t size, size_t count)
{
    __kb_limit(size == 0 || count <= (size_t)-1 / size, count, "is given sizes whose product overflows");
    return size * count;
}

static int print_into(char *s, size_t size, size_t length)
{
    if (size)
        scribble_text(s, least(length, size - 1));
    __kb_errno();
    return length;
}

int remove(const char *path) { string(path); return status(); }
int rename(const char *from, const char *to) { string(from); string(to); return status(); }
void *tmpfile(void) { return opened(); }
int fclose(void *f) { __kb_use(f); free(f); return status(); }
int fflush(void *f) { if (f) __kb_use(f); return status(); }
void *fopen(const char *path, const char *mode) { string(path); string(mode); return opened(); }

// C lets the array hold anything from here on, and `__kb_lend` checks that it outlives the stream.
int setvbuf(void *f, char *buffer, int mode, size_t size)
{
    if (buffer) {
        __kb_inspect(buffer, size);
        __kb_lend(buffer);
    }
    __kb_use(f);
    __kb_errno();
    return usually_zero();
}

void setbuf(void *f, char *buffer) { setvbuf(f, buffer, 0, 8192); }
int fprintf(void *f, const char *format, ...) { __kb_print(format); __kb_use(f); return outcome(); }
int printf(const char *format, ...) { __kb_print(format); __kb_use_standard(1); return outcome(); }
int snprintf(char *s, size_t n, const char *format, ...) { return print_into(s, n, __kb_format(format, s, n)); }

int sprintf(char *s, const char *format, ...)
{
    size_t length = __kb_format(format, s, -1);
    scribble_text(s, length);
    __kb_errno();
    return length;
}

int vfprintf(void *f, const char *format, void *list) { return fprintf(f, format); }
int vprintf(const char *format, void *list) { return printf(format); }
int vsnprintf(char *s, size_t n, const char *format, void *list) { return snprintf(s, n, format); }
int vsprintf(char *s, const char *format, void *list) { return sprintf(s, format); }
int fscanf(void *f, const char *format, ...) { __kb_use(f); __kb_errno(); return __kb_scan(format, 0); }
int scanf(const char *format, ...) { __kb_use_standard(0); __kb_errno(); return __kb_scan(format, 0); }
int sscanf(const char *s, const char *format, ...) { string(s); __kb_errno(); return __kb_scan(format, s); }
int fgetc(void *f) { __kb_use(f); return next_character(); }
int getc(void *f) { return fgetc(f); }
int getchar(void) { __kb_use_standard(0); return next_character(); }

// Writes a line of this length, which is not 0. Only its last character can be a newline.
static void line(char *s, size_t length)
{
    __kb_text(s);
    if (__kb_example()) {
        __kb_receive(s, length, "\n");
        if (any(1))
            __kb_fill(s + (length - 1), '\n', 1);
    } else
        __kb_scribble(s, length);
    end(s, length);
}

char *fgets(char *s, int n, void *f)
{
    __kb_use(f);
    __kb_errno();
    if (n <= 0 || any(1))
        return 0;
    if (n == 1)
        __kb_fill(s, 0, 1);
    else
        line(s, any(n - 2) + 1);
    return s;
}

char *gets(char *s)
{
    __kb_use_standard(0);
    __kb_errno();
    if (any(1))
        return 0;
    size_t length = any(-1);
    __kb_text(s);
    __kb_receive(s, length, "\n");
    end(s, length);
    return s;
}

// The result of output, or EOF.
static int written(int result)
{
    _Bool has_failed = usually_zero();
    __kb_errno();
    return has_failed ? -1 : result;
}

int fputc(int c, void *f) { __kb_use(f); return written((unsigned char)c); }
int putc(int c, void *f) { return fputc(c, f); }
int ungetc(int c, void *f) { __kb_use(f); return c == -1 ? -1 : (unsigned char)c; }
int putchar(int c) { __kb_use_standard(1); return written((unsigned char)c); }
int fputs(const char *s, void *f) { string(s); __kb_use(f); return written(usually_zero() & 0x7fffffff); }
int puts(const char *s) { string(s); __kb_use_standard(1); return written(usually_zero() & 0x7fffffff); }

// A part of an item may be read, and is not counted.
size_t fread(void *target, size_t size, size_t count, void *f)
{
    __kb_use(f);
    __kb_errno();
    if (size == 0)
        return 0;
    size_t wanted = size * count, bytes = any(wanted);
    input(target, bytes, wanted);
    return bytes / size;
}

size_t fwrite(const void *source, size_t size, size_t count, void *f)
{
    __kb_inspect(source, size == 1 ? count : count == 1 ? size : product(size, count));
    __kb_use(f);
    __kb_errno();
    return size == 0 ? 0 : fails() ? any(count) : count;
}

int fgetpos(void *f, void *position) { __kb_use(f); __kb_store(position); return status(); }
int fsetpos(void *f, const void *position) { __kb_use(f); load(position); return status(); }
int fseek(void *f, long offset, int whence) { __kb_use(f); return status(); }
long ftell(void *f) { __kb_use(f); __kb_errno(); return __kb_example() ? (long)any(1 << 30) - 1 : __kb_unknown(); }
void rewind(void *f) { __kb_use(f); __kb_errno(); }
void clearerr(void *f) { __kb_use(f); }
int feof(void *f) { __kb_use(f); return __kb_unknown(); }
int ferror(void *f) { __kb_use(f); return __kb_unknown(); }
void perror(const char *s) { string_or_null(s); __kb_use_standard(2); __kb_errno(); }

// 7.22 <stdlib.h>

static int digit(const char *s, size_t length, size_t position, int before)
{
    if (position >= length)
        return before;
    __VERIFIER_assume(s[position] >= '0' && s[position] <= '9');
    return before * 10 + (s[position] - '0');
}

// The examples are the numbers from -9 to 9999.
static long long number(const char *s, char **rest, int base)
{
    size_t length = string(s);
    if (base == 10 && __kb_example()) {
        __VERIFIER_assume(length <= 4);
        if (rest)
            *rest = (char *)s + length;
        if (length == 2 && s[0] == '-')
            return -digit(s, length, 1, 0);
        return digit(s, length, 3, digit(s, length, 2, digit(s, length, 1, digit(s, length, 0, 0))));
    }
    if (rest)
        *rest = (char *)s + some(length);
    return outcome();
}

int atoi(const char *s) { return number(s, 0, 10); }
long atol(const char *s) { return number(s, 0, 10); }
long long atoll(const char *s) { return number(s, 0, 10); }
double atof(const char *s) { return number(s, 0, 0); }
double strtod(const char *s, char **rest) { return number(s, rest, 0); }
float strtof(const char *s, char **rest) { return number(s, rest, 0); }
long double strtold(const char *s, char **rest) { return number(s, rest, 0); }
long strtol(const char *s, char **rest, int base) { return number(s, rest, base); }
long long strtoll(const char *s, char **rest, int base) { return number(s, rest, base); }
long long strtoimax(const char *s, char **rest, int base) { return number(s, rest, base); }
unsigned long strtoul(const char *s, char **rest, int base) { return number(s, rest, base); }
unsigned long long strtoull(const char *s, char **rest, int base) { return number(s, rest, base); }
unsigned long long strtoumax(const char *s, char **rest, int base) { return number(s, rest, base); }

int rand(void)
{
    int result = __kb_result();
    __VERIFIER_assume(result >= 0);
    return result;
}

char *getenv(const char *name) { string(name); return __kb_kept("getenv", name, some(511)); }
int system(const char *command) { string_or_null(command); return outcome(); }

typedef int comparer(const void *, const void *);

// A search looks at some of the elements, and a sort at them all.
void *bsearch(const void *key, const void *base, size_t count, size_t size, comparer *compare)
{
    __kb_inspect(base, product(size, count));
    if (count > 0)
        compare(key, __kb_element(base, some(count - 1), size));
    __kb_unseen();
}

void qsort(void *base, size_t count, size_t size, comparer *compare)
{
    __kb_inspect(base, product(size, count));
    if (count > 1) {
        size_t first = any(count - 1), second = any(count - 1);
        if (first != second)
            compare(__kb_element(base, first, size), __kb_element(base, second, size));
        // Any element may end up in the place of any other.
        size_t source = __kb_example() ? first : some(count - 1);
        __kb_copy(__kb_element(base, first, size), __kb_element(base, source, size), size);
    }
    __kb_unseen();
}

// 7.24 <string.h>, and the other names that start with `str` or `mem` (7.31.13).

void *memmove(void *target, const void *source, size_t n) { __kb_copy(target, source, n); return target; }

void *memcpy(void *target, const void *source, size_t n)
{
    __kb_copy(target, source, n);
    // Compilers copy a struct onto itself with this function, so every library allows that.
    if (target != source)
        __kb_apart(target, n, source, n);
    return target;
}

void *mempcpy(void *target, const void *source, size_t n) { return memcpy(target, source, n) + n; }
void *memset(void *target, int byte, size_t n) { __kb_fill(target, byte, n); return target; }

// Copies characters to an offset in the target, and ends them.
static void put(char *target, size_t offset, const char *source, size_t length)
{
    __kb_text(target);
    __kb_copy(target + offset, source, length);
    end(target, offset + length);
    __kb_apart(target, offset + length + 1, source, length);
}

static size_t copy_string(char *target, size_t offset, const char *source)
{
    size_t length = string(source);
    __kb_text(target);
    __kb_copy(target + offset, source, length + 1);
    __kb_apart(target, offset + length + 1, source, length + 1);
    return length;
}

char *strcpy(char *target, const char *source) { copy_string(target, 0, source); return target; }
char *strcat(char *target, const char *source) { copy_string(target, string(target), source); return target; }

char *strncpy(char *target, const char *source, size_t n)
{
    size_t length = prefix(source, n);
    __kb_text(target);
    __kb_fill(target, 0, n);
    __kb_copy(target, source, length);
    __kb_apart(target, n, source, length);
    return target;
}

char *strncat(char *target, const char *source, size_t n)
{
    size_t offset = string(target);
    put(target, offset, source, prefix(source, n));
    return target;
}

size_t strlcpy(char *target, const char *source, size_t size)
{
    size_t length = string(source);
    if (size)
        put(target, 0, source, least(length, size - 1));
    return length;
}

size_t strlcat(char *target, const char *source, size_t size)
{
    size_t offset = prefix(target, size), length = string(source);
    if (offset < size)
        put(target, offset, source, least(length, size - offset - 1));
    return offset + length;
}

char *strdup(const char *s)
{
    size_t size = string(s) + 1;
    char *copy = malloc(size);
    if (copy)
        __kb_copy(copy, s, size);
    return copy;
}

char *strndup(const char *s, size_t n)
{
    size_t length = prefix(s, n);
    char *copy = malloc(length + 1);
    if (copy) {
        __kb_copy(copy, s, length);
        end(copy, length);
    }
    return copy;
}

int memcmp(const void *a, const void *b, size_t n)
{
    __kb_inspect(a, n);
    __kb_inspect(b, n);
    return __kb_compare(a, b, n, 0);
}

static int order(const char *a, size_t m, const char *b, size_t n, size_t limit)
{
    int result = __kb_compare(a, b, limit, 1);
    __VERIFIER_assume(result != 0 || m == n);
    return result;
}

int strcmp(const char *a, const char *b)
{
    size_t m = string(a), n = string(b);
    return order(a, m, b, n, -1);
}

int strncmp(const char *a, const char *b, size_t limit)
{
    size_t m = prefix(a, limit), n = prefix(b, limit);
    return order(a, m, b, n, limit);
}

// Equal strings are equal under any collation, and in either case.
int strncasecmp(const char *a, const char *b, size_t limit)
{
    size_t m = prefix(a, limit), n = prefix(b, limit);
    if (!__kb_example())
        return __kb_unknown();
    if (m == 0 || n == 0)
        return (m > n) - (m < n);
    __VERIFIER_assume(order(a, m, b, n, limit) == 0);
    return 0;
}

int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, -1); }
int strcoll(const char *a, const char *b) { __kb_errno(); return strcasecmp(a, b); }

void *memchr(const void *s, int byte, size_t n)
{
    size_t position = __kb_find(s, byte, n);
    return position < n ? (void *)s + position : 0;
}

char *strchr(const char *s, int c)
{
    size_t length = string(s);
    if ((char)c == 0)
        return (char *)s + length;
    size_t position = __kb_find(s, c, length);
    return position < length ? (char *)s + position : 0;
}

char *strrchr(const char *s, int c)
{
    size_t length = string(s);
    if ((char)c == 0)
        return (char *)s + length;
    size_t first = __kb_find(s, c, length);
    if (first >= length)
        return 0;
    if (!__kb_example())
        return (char *)s + some(length - 1);
    lacks(s + (first + 1), length - first - 1, c);
    return (char *)s + first;
}

char *strstr(const char *s, const char *part)
{
    size_t length = string(s), wanted = string(part);
    if (wanted > length)
        return 0;
    if (!__kb_example())
        return __kb_unknown() ? (char *)s + some(length - wanted) : 0;
    if (wanted == 0)
        return (char *)s;
    size_t first = __kb_find(s, part[0], length);
    if (first >= length)
        return 0;
    __VERIFIER_assume(first <= length - wanted && __kb_compare(s + first, part, wanted, 0) == 0);
    return (char *)s + first;
}

size_t strcspn(const char *s, const char *set)
{
    size_t length = string(s), size = string(set);
    if (!__kb_example())
        return some(length);
    __VERIFIER_assume(size == 1 || size == 2);
    return __kb_find(s, set[size - 1], __kb_find(s, set[0], length));
}

char *strpbrk(const char *s, const char *set)
{
    size_t position = strcspn(s, set);
    return position < string(s) ? (char *)s + position : 0;
}

size_t strspn(const char *s, const char *set)
{
    size_t length = string(s), size = string(set);
    if (!__kb_example())
        return some(length);
    lacks(set, size, s[0]);
    return 0;
}

// It ends the first token in place, so a string with a delimiter after its first character must be writable.
static void token(char *s, const char *set)
{
    if (string(set) == 1 && s) {
        size_t length = string(s), position = __kb_find(s, set[0], length);
        if (position > 0 && position < length)
            end(s, position);
        else if (position < length && __kb_unknown())
            __kb_scribble(s, length);
    } else if (s)
        __kb_scribble(s, string(s));
    __kb_unseen();
}

// Where an earlier call left off is not modelled, so no counterexample rests on it.
char *strtok(char *s, const char *set)
{
    if (!s && __kb_unknown())
        __kb_resume(0);
    token(s, set);
}

char *strtok_r(char *s, const char *set, char **rest)
{
    __kb_inspect(rest, sizeof *rest);
    if (!s)
        __kb_resume(*rest);
    token(s, set);
}

char *strerror(int number)
{
    char *text = __kb_kept("strerror", 0, number >= 0 && number < 256 ? number : 256 + some(255));
    __VERIFIER_assume(text != 0);
    __kb_errno();
    return text;
}

size_t strlen(const char *s) { return string(s); }
size_t strnlen(const char *s, size_t limit) { return prefix(s, limit); }

// 7.27 <time.h>

long long time(void *result) { store_or_null(result); return outcome(); }
long long mktime(void *parts) { __kb_store(parts); return outcome(); }

// If the text does not fit, the result is 0 and the array holds anything.
size_t strftime(char *s, size_t size, const char *format, const void *parts)
{
    size_t length = string(format);
    load(parts);
    __kb_text(s);
    if (size == 0)
        return 0;
    if (__kb_example()) {
        __VERIFIER_assume(length < size);
        lacks(format, length, '%');
        return copy_string(s, 0, format);
    }
    size_t written = some(size - 1);
    __kb_errno();
    if (written == 0 && __kb_time(format) >= size)
        __kb_scribble(s, size);
    else
        scribble_text(s, written);
    return written;
}

// 7.29 <wchar.h>, with the conversions of 7.22.8. The lengths of wide strings are not modelled.

static void fills_wide(void *target, size_t count) { fills(target, product(sizeof *L"", count)); }
static void appends_wide(void) { __kb_require(__kb_unknown(), "writes a wide string that may not fit"); __kb_unseen(); }

static void reads_wide(void) { __kb_require(__kb_unknown(), "reads a wide string that may not end"); }

size_t wcslen(const void *s) { reads_wide(); return __kb_unknown(); }
int wcscmp(const void *a, const void *b) { return wcslen(a); }
void *wcscpy(void *target, const void *source) { appends_wide(); }
void *wcscat(void *target, const void *source) { appends_wide(); }
void *wcsncat(void *target, const void *source, size_t n) { appends_wide(); }
void *wcsncpy(void *target, const void *source, size_t n) { reads_wide(); fills_wide(target, n); }
void *wmemcpy(void *target, const void *source, size_t n) { return memcpy(target, source, product(sizeof *L"", n)); }
void *wmemmove(void *target, const void *source, size_t n) { return memmove(target, source, product(sizeof *L"", n)); }
void *wmemset(void *target, int c, size_t n) { fills_wide(target, n); }
void *fgetws(void *target, int n, void *f) { __kb_use(f); fills_wide(target, n > 0 ? n : 0); }
int swprintf(void *target, size_t n, const void *format, ...) { reads_wide(); fills_wide(target, n); }
size_t mbstowcs(void *target, const char *source, size_t n) { string(source); fills_wide(target, target ? n : 0); }
size_t wcstombs(char *target, const void *source, size_t n) { reads_wide(); fills(target, target ? n : 0); }
size_t strxfrm(char *target, const char *source, size_t n) { string(source); fills(target, n); }

void *wcsdup(const void *s)
{
    size_t size = sizeof *L"" * (1 + some(1 << 28));
    reads_wide();
    void *copy = malloc(size);
    if (copy)
        __kb_scribble(copy, size);
    return copy;
}

// SV-COMP, whose names start with two underscores.

void __VERIFIER_nondet_memory(void *target, size_t n) { __kb_receive(target, n, ""); }
