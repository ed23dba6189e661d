#include "go_asm.h"
#include "textflag.h"

// A tile is eight rows. Z0 to Z7 hold their first 16 columns, and Z8 to Z15 the next 16.
#define EIGHT_ROWS(EACH) \
	EACH((AX), Z0, Z8);         \
	EACH((AX)(R8*1), Z1, Z9);   \
	EACH((AX)(R8*2), Z2, Z10);  \
	EACH((AX)(R9*1), Z3, Z11);  \
	EACH((R13), Z4, Z12);       \
	EACH((R13)(R8*1), Z5, Z13); \
	EACH((R13)(R8*2), Z6, Z14); \
	EACH((R13)(R9*1), Z7, Z15)

#define START(address, low, high) \
	VMOVAPS Z20, low; \
	VMOVAPS Z21, high

// Multiply a row's element of A into the row of B held in Z16 and Z17.
#define WIDE(address, low, high) \
	VBROADCASTSS address, Z18;   \
	VFMADD231PS  Z16, Z18, low;  \
	VFMADD231PS  Z17, Z18, high

#define NARROW(address, low, high) \
	VFMADD231PS.BCST address, Z16, low

#define NEXT_STEP(label) \
	ADDQ R10, AX;  \
	ADDQ R10, R13; \
	ADDQ R11, BX;  \
	DECQ CX;       \
	JNZ  label

#define STORE_NARROW(address, low, high) \
	VMAXPS  low, Z19, low;  \
	VMOVUPS low, K1, (DI);  \
	ADDQ    R11, DI

#define STORE_WIDE(address, low, high) \
	VMAXPS  high, Z19, high;  \
	VMOVUPS high, K2, 64(DI); \
	STORE_NARROW(address, low, high)

// func stripAVX512(s *strip, columns uint32)
TEXT ·stripAVX512(SB), NOSPLIT, $0-12
	MOVQ         s+0(FP), R14
	MOVL         columns+8(FP), R12
	KMOVW        R12, K1
	SHRL         $16, R12
	KMOVW        R12, K2
	MOVQ         strip_aRow(R14), R8
	LEAQ         (R8)(R8*2), R9
	MOVQ         strip_aStep(R14), R10
	MOVQ         strip_stride(R14), R11
	VBROADCASTSS strip_floor(R14), Z19
	MOVQ         strip_bias(R14), AX
	VMOVUPS.Z    (AX), K1, Z20
	VMOVUPS.Z    64(AX), K2, Z21
	MOVQ         strip_m(R14), SI
	SUBQ         $8, SI // the first row of the last tile, which may overlap the one before
	XORQ         DX, DX

tile:
	CMPQ    DX, SI
	CMOVQGT SI, DX
	MOVQ    DX, AX
	IMULQ   R8, AX
	ADDQ    strip_a(R14), AX
	LEAQ    (AX)(R8*4), R13
	MOVQ    DX, DI
	IMULQ   R11, DI
	ADDQ    strip_c(R14), DI
	MOVQ    strip_b(R14), BX
	MOVQ    strip_k(R14), CX
	EIGHT_ROWS(START)
	TESTL   R12, R12
	JZ      narrow

wide:
	VMOVUPS   (BX), Z16
	VMOVUPS.Z 64(BX), K2, Z17
	EIGHT_ROWS(WIDE)
	NEXT_STEP(wide)
	EIGHT_ROWS(STORE_WIDE)
	JMP next

narrow:
	VMOVUPS.Z (BX), K1, Z16
	EIGHT_ROWS(NARROW)
	NEXT_STEP(narrow)
	EIGHT_ROWS(STORE_NARROW)

next:
	ADDQ $8, DX
	CMPQ DX, strip_m(R14)
	JLT  tile
	VZEROUPPER
	RET
