// kbprove: none
// A system function borrows its arguments, and uses what its prototype says or else any amount.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <libgen.h>
#include <net/if.h>
#include <netdb.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>
#include <wchar.h>

void receives(void) { char b[16]; recvfrom(0, b, 1500, 0, 0, 0); } // expect: refuted
void connects(void) { struct sockaddr a = {0}; connect(0, &a, 110); } // expect: refuted
void connects_well(void) { struct sockaddr a = {0}; connect(0, &a, sizeof a); } // expect: proved
void names(void) { struct sockaddr a; socklen_t n = 128; getsockname(0, &a, &n); } // never: proved
void names_well(void) { struct sockaddr a; socklen_t n = sizeof a; getsockname(0, &a, &n); } // expect: proved
void waits(void) { struct epoll_event e[4]; epoll_wait(3, e, 64, -1); } // never: proved
void waits_well(void) { struct epoll_event e[4]; epoll_wait(3, e, 4, -1); } // expect: proved
void parses(void) { struct in_addr a; inet_pton(AF_INET6, "::1", &a); } // expect: refuted
void pipes(void) { int fd; pipe2(&fd, 0); } // never: proved
void pipes_well(void) { int fds[2]; pipe2(fds, 0); } // expect: proved
void no_count(void) { char b[2] = ""; if_indextoname(1, b); } // never: proved
void gathers(void) { char b[8] = ""; struct iovec v[2] = {{b, 4}, {b, 9}}; writev(1, v, 2); } // never: proved
void gathers_well(void) { char b[8] = ""; struct iovec v[2] = {{b, 4}, {b, 8}}; writev(1, v, 2); } // expect: proved

void sets(void) { char *s = strdup("v"); if (s) setenv("A", s, 1); } // never: proved
void puts_in(void) { char *s = strdup("A=v"); if (s) putenv(s); } // expect: proved
void parent(void) { char *s = strdup("/a/b"); if (s) dirname(s); } // never: proved
void resolves(void) { char *s = realpath(".", 0); if (s) puts(s); } // expect: refuted
void resolves_well(void) { char *s = realpath(".", 0); if (s) puts(s); free(s); } // expect: proved
void gives(void) { free(wcsdup(L"a")); } // never: refuted
void delimits(void) { char *s = 0; size_t n = 0; getdelim(&s, &n, 0, stdin); } // expect: refuted
int too_late(struct addrinfo *a) { freeaddrinfo(a); return a->ai_family; } // never: proved
int in_time(struct addrinfo *a) { int family = a->ai_family; freeaddrinfo(a); return family; } // expect: proved
void splits(void) { char *s = "a,b"; strsep(&s, ","); } // expect: refuted
void splits_well(void) { char b[] = "a,b", *s = b; strsep(&s, ","); } // expect: proved

static void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vdprintf(2, format, list);
    va_end(list);
}

void says(void) { say("%s %s", 1); } // expect: refuted

void measures(void) { int w; ioctl(1, TIOCGWINSZ, &w); } // never: proved
void measures_well(void) { struct winsize w; ioctl(1, TIOCGWINSZ, &w); } // expect: proved
void asks_well(void) { struct ifreq r = {0}; ioctl(3, SIOCGIFFLAGS, &r); } // expect: proved
void requests(void) { int n; ioctl(3, _IOR('k', 1, long long), &n); } // never: proved
void requests_well(void) { long long n; ioctl(3, _IOR('k', 1, long long), &n); } // expect: proved
void greets(void) { wprintf(L"%s"); } // never: proved
void greets_well(void) { wprintf(L"hi"); } // expect: proved
void seeds(void) { char *s = malloc(64); if (s) initstate(1, s, 64); } // expect: proved
void splits_all(char *s) { while (strsep(&s, ",")) {} } // expect: proved
