// Functions of POSIX and of Linux. They have these meanings only where a system header declares them, since a program
// may use their names for its own.

numeric srandom, drand48, lrand48, mrand48, srand48, ffs, ffsl, ffsll, exp10, j0, j1, jn, y0, y1,
    yn, sleep, usleep, alarm, getpid, getppid, getuid, geteuid, getgid, getegid, getpagesize, sysconf, umask, isatty, lseek,
    sched_yield, pthread_self, pthread_equal;

// <strings.h> and <string.h>

void bzero(void *target, size_t n) { __kb_fill(target, 0, n); }
void explicit_bzero(void *target, size_t n) { __kb_fill(target, 0, n); }
void bcopy(const void *source, void *target, size_t n) { __kb_copy(target, source, n); }
int bcmp(const void *a, const void *b, size_t n) { return memcmp(a, b, n); }
char *index(const char *s, int c) { return strchr(s, c); }
char *rindex(const char *s, int c) { return strrchr(s, c); }
char *stpcpy(char *target, const char *source) { return target + copy_string(target, 0, source); }

char *strsep(char **rest, const char *set)
{
    char *s = *rest;
    if (!s)
        return 0;
    size_t position = strcspn(s, set);
    if (position < string(s)) {
        end(s, position);
        *rest = s + (position + 1);
    } else
        *rest = 0;
    return s;
}

// <libgen.h>, whose functions may end the path early.

char *dirname(char *path)
{
    size_t length = path ? string(path) : 0;
    if (length == 0 || __kb_unknown())
        return ".";
    end(path, some(length));
    return path;
}

char *__xpg_basename(char *path)
{
    size_t length = path ? string(path) : 0;
    if (length == 0)
        return ".";
    if (path[length - 1] == '/')
        end(path, some(length));
    return path + some(length);
}

// <stdlib.h>

char *realpath(const char *path, char *target)
{
    string(path);
    if (target)
        __kb_scribble(target, 4096); // PATH_MAX
    if (fails())
        return 0;
    size_t length = any(4094) + 1;
    char *text = target ? target : malloc(length + 1);
    if (text)
        scribble_text(text, length);
    return text;
}

char *canonicalize_file_name(const char *path) { return realpath(path, 0); }
char *tempnam(const char *folder, const char *start) { string_or_null(start); return realpath(folder ? folder : "", 0); }

long random(void) { return rand(); }

int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return 22; // EINVAL
    void *block = malloc(size);
    if (!block)
        return 12; // ENOMEM
    *result = block;
    return 0;
}

// <stdio.h>, <err.h> and <syslog.h>

void *fdopen(int fd, const char *mode) { string(mode); return opened(); }
void *popen(const char *command, const char *mode) { return fopen(command, mode); }
int pclose(void *f) { fclose(f); return __kb_unknown(); }
int fileno(void *f) { __kb_use(f); return outcome(); }
int fseeko(void *f, long long offset, int whence) { return fseek(f, 0, whence); }
long long ftello(void *f) { return ftell(f); }
void setbuffer(void *f, char *buffer, size_t size) { setvbuf(f, buffer, 0, size); }
void setlinebuf(void *f) { __kb_use(f); }
int getc_unlocked(void *f) { return fgetc(f); }
int putc_unlocked(int c, void *f) { return fputc(c, f); }
int dprintf(int fd, const char *format, ...) { __kb_print(format); return outcome(); }
int vdprintf(int fd, const char *format, void *list) { return dprintf(fd, format); }
void syslog(int priority, const char *format, ...) { __kb_print(format); __kb_errno(); }
void vsyslog(int priority, const char *format, void *list) { syslog(priority, format); }
void warnx(const char *format, ...) { if (format) __kb_print(format); __kb_use_standard(2); __kb_errno(); }
void warn(const char *format, ...) { warnx(format); }
void vwarn(const char *format, void *list) { warnx(format); }
void vwarnx(const char *format, void *list) { warnx(format); }

void exit(int code);

void errx(int code, const char *format, ...) { warnx(format); exit(code); }

void error(int code, int number, const char *format, ...)
{
    warnx(format);
    if (code)
        exit(code);
}

void err(int code, const char *format, ...) { errx(code, format); }
void verr(int code, const char *format, void *list) { errx(code, format); }
void verrx(int code, const char *format, void *list) { errx(code, format); }

int asprintf(char **result, const char *format, ...)
{
    size_t length = __kb_format(format, 0, 0);
    char *text = malloc(length + 1);
    if (!text) {
        __kb_store(result);
        return -1;
    }
    scribble_text(text, length);
    *result = text;
    return length;
}

int vasprintf(char **result, const char *format, void *list) { return asprintf(result, format); }

// The buffer may be replaced even at the end of the file. glibc drops one whose size is given as 0.
ssize_t getdelim(char **buffer, size_t *size, int delimiter, void *f)
{
    __kb_use(f);
    __kb_errno();
    size_t length = any(1 << 30);
    if (!*buffer || *size <= length) {
        size_t larger = length + any(1 << 20) + 1;
        char *block = malloc(larger);
        if (!block)
            return -1;
        if (*buffer && *size)
            free(*buffer);
        *buffer = block;
        *size = larger;
    }
    if (length == 0)
        return -1;
    if (delimiter == '\n')
        line(*buffer, length);
    else
        scribble_text(*buffer, length);
    return length;
}

ssize_t getline(char **buffer, size_t *size, void *f) { return getdelim(buffer, size, '\n', f); }

// <unistd.h>, <fcntl.h> and <sys/stat.h>

// A call that moves at most `n` bytes, or fails.
static ssize_t moved(size_t n) { return fails() ? -1 : (ssize_t)any(least(n, 0x7ffff000)); }

ssize_t read(int fd, void *target, size_t n)
{
    ssize_t count = moved(n);
    if (count > 0)
        input(target, (unsigned)count, n);
    return count;
}

ssize_t write(int fd, const void *source, size_t n) { __kb_inspect(source, n); return moved(n); }
ssize_t pread(int fd, void *target, size_t n, long long offset) { return read(fd, target, n); }
ssize_t pwrite(int fd, const void *source, size_t n, long long offset) { return write(fd, source, n); }
ssize_t readlink(const char *path, char *target, size_t n) { string(path); return read(0, target, n); }
ssize_t getrandom(void *target, size_t n, unsigned flags) { return read(0, target, n); }
int open(const char *path, int flags, ...) { string(path); return descriptor(); }
int openat(int directory, const char *path, int flags, ...) { string(path); return descriptor(); }
int creat(const char *path, unsigned mode) { string(path); return descriptor(); }
int close(int fd) { return status(); }
int dup(int fd) { return descriptor(); }
int dup2(int fd, int wanted) { return status() ? -1 : wanted; }
int fsync(int fd) { return status(); }
int ftruncate(int fd, long long length) { return status(); }
int pipe(int *ends) { __kb_scribble(ends, 2 * sizeof(int)); return status(); }
int unlink(const char *path) { return remove(path); }
int rmdir(const char *path) { return remove(path); }
int chdir(const char *path) { string(path); return status(); }
int access(const char *path, int mode) { string(path); return status(); }
int chmod(const char *path, unsigned mode) { string(path); return status(); }
int mkdir(const char *path, unsigned mode) { string(path); return status(); }
int link(const char *from, const char *to) { return rename(from, to); }
int symlink(const char *from, const char *to) { return rename(from, to); }
int fstat(int fd, void *result) { __kb_store(result); return status(); }
int stat(const char *path, void *result) { string(path); return fstat(0, result); }
int lstat(const char *path, void *result) { return stat(path, result); }
int waitpid(int child, int *result, int options) { store_or_null(result); return outcome(); }
int wait(int *result) { return waitpid(-1, result, 0); }

char *getcwd(char *target, size_t size)
{
    if (size == 0 && target || status())
        return 0;
    size_t length = any(size ? size - 1 : 4095);
    __VERIFIER_assume(length > 0);
    char *text = target ? target : malloc(size ? size : length + 1);
    if (text)
        scribble_text(text, length);
    return text;
}

char *get_current_dir_name(void) { return getcwd(0, 0); }

// <sys/mman.h>

// Only private, anonymous memory that can be read and written is a block. Any other mapping may fault or change by
// itself, so it is a pointer of which nothing is known.
void *mmap(void *hint, size_t size, int protection, int flags, int fd, long long offset)
{
    __kb_require(!(flags & 0x10) || __kb_unknown(), "replaces a mapping"); // MAP_FIXED
    if (size == 0 || fails())
        return (void *)-1;
    if ((flags & 0x23) != 0x22 || (protection & 3) != 3)
        return (void *)(size_t)__kb_unknown();
    return __kb_map(size);
}

int mprotect(void *start, size_t size, int protection)
{
    __kb_require((protection & 3) == 3 || __kb_unknown(), "forbids an access");
    return status();
}

// It may end only a part of the mapping, so no counterexample rests on it.
int munmap(void *start, size_t size)
{
    if (__kb_unknown()) {
        __kb_mapped(start);
        free(start);
    }
    return status();
}

void *mremap(void *old, size_t before, size_t size, int flags, ...)
{
    __kb_inspect(old, 1);
    void *start = mmap(0, size, 3, flags & 2 ? 0x32 : 0x22, -1, 0); // MREMAP_FIXED
    if (start != (void *)-1) {
        __kb_scribble(start, size);
        munmap(old, before);
    }
    return start;
}

// <dirent.h>

void *opendir(const char *path) { string(path); return opened(); }
int closedir(void *directory) { __kb_inspect(directory, 1); free(directory); return status(); }

// <arpa/inet.h>. Every target is little-endian.

unsigned short htons(unsigned short x) { return (unsigned)x << 8 | x >> 8; }
unsigned short ntohs(unsigned short x) { return htons(x); }
unsigned htonl(unsigned x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
unsigned ntohl(unsigned x) { return htonl(x); }

static size_t address_size(int family) { return family == 10 ? 16 : 4; } // AF_INET6

int inet_pton(int family, const char *s, void *target)
{
    string(s);
    __kb_scribble(target, address_size(family));
    return outcome();
}

// <sys/socket.h>, <poll.h> and <sys/epoll.h>

int socket(int domain, int type, int protocol) { return descriptor(); }
int bind(int fd, const void *address, unsigned size) { __kb_inspect(address, size); return status(); }
int connect(int fd, const void *address, unsigned size) { return bind(fd, address, size); }
int listen(int fd, int backlog) { return status(); }
int shutdown(int fd, int how) { return status(); }
int setsockopt(int fd, int level, int name, const void *value, unsigned size) { return bind(fd, value, size); }
ssize_t send(int fd, const void *source, size_t n, int flags) { return write(fd, source, n); }

// With `MSG_TRUNC` the result is the length of the whole datagram.
ssize_t recv(int fd, void *target, size_t n, int flags)
{
    ssize_t count = read(fd, target, n);
    return flags & 0x20 ? __kb_unknown() : count;
}

static void peer(void *address, unsigned *size)
{
    if (address) {
        __kb_scribble(address, *size);
        __kb_store(size);
    }
}

ssize_t recvfrom(int fd, void *target, size_t n, int flags, void *address, unsigned *size)
{
    peer(address, size);
    return recv(fd, target, n, flags);
}

int accept(int fd, void *address, unsigned *size) { peer(address, size); return descriptor(); }
int socketpair(int domain, int type, int protocol, int *ends) { return pipe(ends); }
int poll(void *fds, unsigned long count, int timeout) { __kb_scribble(fds, count * __kb_size(fds)); return outcome(); }
int epoll_create(int size) { return descriptor(); }
int epoll_create1(int flags) { return descriptor(); }

// <time.h> and <sys/time.h>

int clock_gettime(int id, void *result) { __kb_store(result); __kb_errno(); return usually_zero(); }
int gettimeofday(void *now, void *zone) { store_or_null(now); store_or_null(zone); __kb_errno(); return usually_zero(); }
int nanosleep(const void *length, void *rest) { load(length); store_or_null(rest); return status(); }

// <pthread.h>. With one thread, a lock changes nothing that the program can see.

static int lock(void *object) { __kb_inspect(object, 1); return usually_zero(); }

int pthread_mutex_init(void *mutex, const void *attributes) { load(mutex); return lock(mutex); }
int pthread_mutex_lock(void *mutex) { return lock(mutex); }
int pthread_mutex_trylock(void *mutex) { return lock(mutex); }
int pthread_mutex_unlock(void *mutex) { return lock(mutex); }
int pthread_mutex_destroy(void *mutex) { return lock(mutex); }
int pthread_spin_init(void *spin, int is_shared) { return lock(spin); }
int pthread_spin_lock(void *spin) { return lock(spin); }
int pthread_spin_trylock(void *spin) { return lock(spin); }
int pthread_spin_unlock(void *spin) { return lock(spin); }
int pthread_spin_destroy(void *spin) { return lock(spin); }
int pthread_rwlock_init(void *rwlock, const void *attributes) { load(rwlock); return lock(rwlock); }
int pthread_rwlock_rdlock(void *rwlock) { return lock(rwlock); }
int pthread_rwlock_wrlock(void *rwlock) { return lock(rwlock); }
int pthread_rwlock_unlock(void *rwlock) { return lock(rwlock); }
int pthread_rwlock_destroy(void *rwlock) { return lock(rwlock); }
int pthread_cond_init(void *condition, const void *attributes) { load(condition); return lock(condition); }
int pthread_cond_signal(void *condition) { return lock(condition); }
int pthread_cond_broadcast(void *condition) { return lock(condition); }
int pthread_cond_destroy(void *condition) { return lock(condition); }

// Functions that fill a buffer of a stated size. What else they do is not modelled.

int gethostname(char *target, size_t size) { fills(target, size); }
int getlogin_r(char *target, size_t size) { fills(target, size); }
int ttyname_r(int fd, char *target, size_t size) { fills(target, size); }
int getentropy(void *target, size_t size) { fills(target, size); }
char *inet_ntop(int family, const void *address, char *target, unsigned size)
{
    __kb_inspect(address, address_size(family));
    fills(target, size);
}

char *ctime_r(const void *moment, char *target) { load(moment); fills(target, 26); }
char *asctime_r(const void *parts, char *target) { load(parts); fills(target, 26); }
ssize_t readlinkat(int directory, const char *path, char *target, size_t n) { return readlink(path, target, n); }
ssize_t sendto(int fd, const void *source, size_t n, int flags, const void *address, unsigned size)
{
    __kb_inspect(address, size);
    return write(fd, source, n);
}
