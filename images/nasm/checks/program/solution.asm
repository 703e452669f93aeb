%include "text/invoke.inc"

        global  main
        extern  print_label, stdin, stderr
        extern  abort, atoi, exit, fgets, fopen, fputs, localtime, malloc, memset, printf, puts
        extern  rewind, setenv, setlocale, sleep, strcmp, tmpfile

LC_ALL  equ     6

%macro mode 1
        invoke  strcmp, [rbx + 8], %str(%1)
        test    eax, eax
        jz      .%1
%endmacro

        section .bss
line    resb    256
epoch   resq    1

        section .text
main:   push    rbx
        push    r12
        push    r13
        mov     rbx, rsi
        invoke  setlocale, LC_ALL, ""
        mode    echo
        mode    devices
        mode    args
        mode    exit
        mode    raise
        mode    hang
        mode    hog
        mode    deep

        invoke  tmpfile
        mov     r12, rax
        invoke  fputs, "scratch", r12
        invoke  rewind, r12
        invoke  fgets, line, 256, r12
        invoke  setenv, "TZ", "Asia/Kolkata", 1
        invoke  localtime, epoch
        mov     r12d, [rax + 8]         ; tm_hour
        mov     r13d, [rax + 4]         ; tm_min
        mov     eax, 2
        cvtsi2sd xmm0, eax
        sqrtsd  xmm0, xmm0
        invoke  printf, `%02d:%02d %.3f %s\n`, r12, r13, line
        jmp     .done

.echo:  invoke  fgets, line, 256, [stdin]
        test    rax, rax
        jz      .done
        invoke  print_label, line
        jmp     .echo

.devices:
        invoke  fopen, "/dev/stdin", "r"
        invoke  fgets, line, 256, rax
        invoke  fopen, "/dev/stdout", "w"
        invoke  fputs, line, rax
        jmp     .done

.args:  add     rbx, 8
        cmp     qword [rbx + 8], 0
        je      .done
        invoke  puts, [rbx + 8]
        jmp     .args

.exit:  mov     r12d, 20000
.again: invoke  puts, "0123456789"
        dec     r12d
        jnz     .again
        invoke  exit, 3

.raise: invoke  puts, "before"
        invoke  fputs, "boom", [stderr]
        invoke  abort

.hang:  invoke  puts, "before"
        invoke  sleep, 60
        jmp     .done

.hog:   invoke  malloc, 8 << 20
        invoke  memset, rax, 1, 8 << 20
        jmp     .hog

.deep:  invoke  atoi, [rbx + 16]
        mov     edi, eax
        call    depth
        invoke  printf, `%d\n`, rax

.done:  xor     eax, eax
        pop     r13
        pop     r12
        pop     rbx
        ret

depth:  xor     eax, eax
        test    edi, edi
        jz      .bottom
        dec     edi
        call    depth
        inc     eax
.bottom:
        ret
