IDENTIFICATION DIVISION.
PROGRAM-ID. modes.

ENVIRONMENT DIVISION.
INPUT-OUTPUT SECTION.
FILE-CONTROL.
    SELECT source-file ASSIGN TO source-path ORGANIZATION LINE SEQUENTIAL.
    SELECT target-file ASSIGN TO target-path ORGANIZATION LINE SEQUENTIAL.

DATA DIVISION.
FILE SECTION.
FD source-file.
01 source-line PIC X(80).
FD target-file.
01 target-line PIC X(80).
WORKING-STORAGE SECTION.
01 source-path PIC X(20) VALUE "/dev/stdin".
01 target-path PIC X(20) VALUE "/dev/stdout".
01 word        PIC X(80).
01 total       BINARY-LONG.
01 reached     BINARY-LONG VALUE 0.
01 shown       PIC Z(8)9.
01 root        PIC 9.999.
01 area-taken  USAGE POINTER.

PROCEDURE DIVISION.
    ACCEPT word FROM ARGUMENT-VALUE
    EVALUATE word
    WHEN "echo"
        PERFORM FOREVER
            ACCEPT word
            IF word = SPACES EXIT PERFORM END-IF
            CALL "print-label" USING word
        END-PERFORM
    WHEN "devices"
        OPEN INPUT source-file OUTPUT target-file
        READ source-file
        WRITE target-line FROM source-line
        CLOSE source-file target-file
    WHEN "args"
        ACCEPT total FROM ARGUMENT-NUMBER
        SUBTRACT 1 FROM total
        PERFORM total TIMES
            ACCEPT word FROM ARGUMENT-VALUE
            DISPLAY FUNCTION TRIM(word)
        END-PERFORM
    WHEN "exit"
        PERFORM 20000 TIMES DISPLAY "0123456789" END-PERFORM
        STOP RUN RETURNING 3
    WHEN "raise"
        DISPLAY "before"
        CALL "boom"
    WHEN "hang"
        DISPLAY "before"
        CALL "C$SLEEP" USING 60
    WHEN "hog"
        PERFORM FOREVER
            ALLOCATE 8000000 CHARACTERS INITIALIZED TO "x" RETURNING area-taken
        END-PERFORM
    WHEN "deep"
        ACCEPT total FROM ARGUMENT-VALUE
        CALL "descend" USING total reached
        MOVE reached TO shown
        DISPLAY FUNCTION TRIM(shown)
    WHEN "usual"
        CALL "SYSTEM" USING "TZ=Asia/Kolkata date -d @0 +%R | tr '\n' ' '"
        MOVE "/tmp/word" TO source-path target-path
        OPEN OUTPUT target-file
        WRITE target-line FROM "scratch"
        CLOSE target-file
        OPEN INPUT source-file
        READ source-file
        MOVE FUNCTION SQRT(2) TO root
        DISPLAY root " " FUNCTION TRIM(source-line)
        CLOSE source-file
    END-EVALUATE
    STOP RUN.
END PROGRAM modes.

IDENTIFICATION DIVISION.
PROGRAM-ID. descend RECURSIVE.
DATA DIVISION.
LINKAGE SECTION.
01 total   BINARY-LONG.
01 reached BINARY-LONG.
PROCEDURE DIVISION USING total reached.
    IF reached < total
        ADD 1 TO reached
        CALL "descend" USING total reached
    END-IF
    GOBACK.
END PROGRAM descend.
