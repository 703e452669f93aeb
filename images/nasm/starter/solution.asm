        global  _start

        section .rodata
message db      "Hello, world!", 10
length  equ     $ - message

        section .text
_start: mov     eax, 1                  ; write
        mov     edi, 1
        lea     rsi, [rel message]
        mov     edx, length
        syscall
        mov     eax, 60                 ; exit
        xor     edi, edi
        syscall
