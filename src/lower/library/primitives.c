// What the models of the C library are written in.
//
// A model is a function whose body is put in the place of each call, so its checks stand at that call. It may use `if`,
// `return` and variables, but it assigns to no variable or parameter, and has no loop. A pointer parameter keeps the
// type that the caller gave it. Each definition starts at the left margin, and only those that a program needs are read.

typedef __typeof__(sizeof 0) size_t;
typedef __typeof__((char *)0 - (char *)0) ssize_t;

extern int signgam;

// A function that is declared with this type takes only numbers, sets `errno`, and gives an unmodelled result. So do
// those whose names end in a further `f` or `l`.
typedef int numeric();

// Checks: that bytes are live, that two ranges share none, and any other condition.
void __kb_inspect(const void *start, size_t count);
void __kb_apart(const void *a, size_t m, const void *b, size_t n);
void __kb_require(_Bool condition, const char *fault);
void __kb_limit(_Bool condition, size_t count, const char *fault); // An entry may leave this count to its callers.
void __VERIFIER_assume(_Bool condition);

// See `ir::Primitive`.
size_t __kb_find(const void *start, unsigned char byte, size_t limit);
int __kb_compare(const void *a, const void *b, size_t count, _Bool is_text);
void __kb_text(const void *string);
_Bool __kb_example(void);
void __kb_excuse(_Bool has_failed);

// Checked writes: `memmove`, `memset`, input, unmodelled bytes, and an unmodelled object of the caller's type.
void __kb_copy(void *target, const void *source, size_t count);
void __kb_fill(void *target, unsigned char byte, size_t count);
void __kb_receive(void *target, size_t count, const char *except);
void __kb_scribble(void *target, size_t count);
void __kb_store(void *object);

// The size of what the caller's pointer points at.
size_t __kb_size(const void *object);

// An element of an array, reached with the caller's type if that has this size.
void *__kb_element(const void *first, size_t index, size_t size);

// Any value, each of which can occur. The second is for a function whose only effect is to return it.
unsigned __kb_choose(void);
int __kb_result(void);

// A value that the arguments determine and we do not.
long long __kb_unknown(void);
void __kb_errno(void);

// The call goes on as one of code that cannot be seen.
void __kb_unseen(void);

// A stream is a block that is freed when it is closed. The standard ones are numbered as their descriptors are.
void *__kb_open(void);
void __kb_use(void *stream);
void __kb_use_standard(int number);
void __kb_lend(void *buffer);

// A mapping is such a block too, of zeros. The second checks that a pointer leads to nothing else that the run knows.
void *__kb_map(size_t size);
void __kb_mapped(void *start);

// A pointer that the library keeps under this name: for the argument if that is a literal, and otherwise in one of 512
// slots. It is NULL or a string.
char *__kb_kept(const char *name, const char *argument, unsigned slot);

// Checks that the position at which an earlier call left off is in nothing that has ended. A constant 0 stands for one
// that the library keeps.
void __kb_resume(const void *position);

// A bound on the length of what `strftime` makes of a format.
size_t __kb_time(const char *format);

// Formats, which take the arguments of the call that follow them. The second gives the length of the output, of which
// `size` bytes may be written to `target`. The last reads a stream if it has no source.
void __kb_print(const char *format); // Needs `string`, `unseen_format`, `longest` and `some`.
size_t __kb_format(const char *format, char *target, size_t size); // Needs the same, as `__kb_print` does.
int __kb_scan(const char *format, const char *source); // Needs `string`, `any`, `some`, `text`, `end`, `longest` and `copy_word`.

void *malloc(size_t size);
void free(void *block);

static size_t longest(void) { return sizeof(long double); }
static size_t least(size_t a, size_t b) { return a < b ? a : b; }

// Any number up to `most`, and an unmodelled one.
static size_t any(size_t most) { return least(__kb_choose(), most); }
static size_t some(size_t most) { return least((unsigned)__kb_unknown(), most); }

static _Bool fails(void)
{
    _Bool does = any(1);
    __kb_errno();
    __kb_excuse(does);
    return does;
}

// The result of a call that may set `errno`: an unmodelled one, 0 or -1, and a descriptor or -1.
static long long outcome(void) { __kb_errno(); return __kb_unknown(); }
static int status(void) { return fails() ? -1 : 0; }
static int descriptor(void) { return fails() ? -1 : (int)any(1 << 30); }

// Checks a string, or at most `limit` characters of one, and gives its length.
static size_t prefix(const char *s, size_t limit) { __kb_text(s); return __kb_find(s, 0, limit); }
static size_t string(const char *s) { return prefix(s, -1); }
static void string_or_null(const char *s) { if (s) string(s); }

static void text(const char *s) { __kb_text(s); }
static void end(char *s, size_t length) { __kb_fill(s + length, 0, 1); }

static void load(const void *object) { __kb_inspect(object, __kb_size(object)); }
static void load_or_null(const void *object) { if (object) load(object); }
static void store_or_null(void *object) { if (object) __kb_store(object); }

// Writes a string of this length whose characters are not modelled.
static void scribble_text(char *target, size_t length)
{
    __kb_text(target);
    __kb_scribble(target, length);
    end(target, length);
}

// Writes at most so many bytes, and goes on as code that cannot be seen.
static void fills(void *target, size_t size) { __kb_scribble(target, size); __kb_unseen(); }

// Writes `count` bytes of input, where `wanted` were asked for.
static void input(void *target, size_t count, size_t wanted)
{
    if (wanted == 1 || wanted != __kb_size(target))
        __kb_receive(target, count, "");
    else if (count == wanted)
        __kb_receive(target, wanted, "");
    else if (count)
        __kb_scribble(target, wanted);
}

// A format that is no literal may ask for any arguments. `is_alone` says that it is given none.
static void unseen_format(const char *format, _Bool is_alone)
{
    size_t length = string(format), first = __kb_find(format, '%', length);
    if (first >= length)
        return;
    if (is_alone && __kb_example()) {
        __VERIFIER_assume(format[first + 1] == 's');
        __kb_require(0, "has a format that lacks its arguments");
    }
    __kb_require(__kb_unknown(), "has a format that does not suit its arguments");
}

static void lacks(const char *s, size_t length, char c) { __VERIFIER_assume(__kb_find(s, c, length) == length); }

// The `%s` or `%[` of a string. `is_first` says that it is a `%s` with which the format starts.
static void copy_word(char *target, size_t width, const char *source, _Bool is_first, _Bool is_reached)
{
    size_t most = least(string(source), width);
    if (is_first && __kb_example()) {
        __VERIFIER_assume(most > 0);
        lacks(source, most, ' '), lacks(source, most, '\t'), lacks(source, most, '\n');
        lacks(source, most, '\v'), lacks(source, most, '\f'), lacks(source, most, '\r');
        __kb_copy(target, source, most);
        end(target, most);
    } else if (is_reached)
        scribble_text(target, some(most));
}
