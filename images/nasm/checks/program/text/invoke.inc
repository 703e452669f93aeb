; Loads a register with an operand, or with the address of a quoted string.
%macro load 2
%ifstr %2
        section .rodata
%%text  db      %2, 0
        section .text
        mov     %1, %%text
%else
        mov     %1, %2
%endif
%endmacro

; Calls a C function with up to four arguments, and with xmm0.
%macro invoke 1-5 0, 0, 0, 0
        load    rdi, %2
        load    rsi, %3
        load    rdx, %4
        load    rcx, %5
        mov     eax, 1
        call    %1
%endmacro
