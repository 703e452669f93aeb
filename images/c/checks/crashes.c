#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int deep(int n) { volatile char pad[64] = { 1 }; return deep(n + 1) + pad[0]; }
void own(int number) { _exit(7); }
int main(int two, char **argv) {
    printf("before\n");
    switch (*argv[1]) {
    case 'h': signal(SIGSEGV, own);
    case 'n': return *(volatile int *)16;
    case 'd': return deep(0);
    case 'z': return two / atoi("0");
    case 'e': _exit(7);
    }
}
