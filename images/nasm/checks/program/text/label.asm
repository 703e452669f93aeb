%include "text/invoke.inc"

        global  print_label
        extern  mbstowcs, printf, strtok

        section .text
print_label:
        push    rbx
        mov     rbx, rdi
        invoke  strtok, rbx, `\n`
        invoke  mbstowcs, 0, rbx, 0
        invoke  printf, `→ %s %zu\n`, rbx, rax
        pop     rbx
        ret
