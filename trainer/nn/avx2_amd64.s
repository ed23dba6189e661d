#include "go_asm.h"
#include "textflag.h"

// A tile is six rows or one. Each row has two registers, of eight columns each.
#define SIX_ROWS(EACH) \
	EACH((AX), Y0, Y1);        \
	EACH((AX)(R8*1), Y2, Y3);  \
	EACH((AX)(R8*2), Y4, Y5);  \
	EACH((AX)(R9*1), Y6, Y7);  \
	EACH((AX)(R8*4), Y8, Y9);  \
	EACH((AX)(R13*1), Y10, Y11)

#define ONE_ROW(EACH) \
	EACH((AX), Y0, Y1)

// These load the row at BX. Masked loads and stores are slow on some processors, so only a partial strip uses them.
#define LOAD(low, high) \
	VMOVUPS (BX), low; \
	VMOVUPS 32(BX), high

#define LOAD_MASKED(low, high) \
	VMOVDQU    (R12), Y14;       \
	VMASKMOVPS (BX), Y14, low;   \
	VMOVDQU    32(R12), Y14;     \
	VMASKMOVPS 32(BX), Y14, high

#define START(address, low, high) \
	LOAD(low, high); \
	ADDQ CX, BX

#define START_MASKED(address, low, high) \
	LOAD_MASKED(low, high); \
	ADDQ CX, BX

// Multiply a row's element of A into the row of B held in Y12 and Y13.
#define MULTIPLY(address, low, high) \
	VBROADCASTSS address, Y14;  \
	VFMADD231PS  Y12, Y14, low; \
	VFMADD231PS  Y13, Y14, high

#define STORE(address, low, high) \
	VMAXPS  low, Y15, low;   \
	VMAXPS  high, Y15, high; \
	VMOVUPS low, (DI);       \
	VMOVUPS high, 32(DI);    \
	ADDQ    R11, DI

#define STORE_MASKED(address, low, high) \
	VMAXPS     low, Y15, low;     \
	VMAXPS     high, Y15, high;   \
	VMOVDQU    (R12), Y14;        \
	VMASKMOVPS low, Y14, (DI);    \
	VMOVDQU    32(R12), Y14;      \
	VMASKMOVPS high, Y14, 32(DI); \
	ADDQ       R11, DI

// TILES computes a strip, so many rows at a time, and returns. DX is the first row of the present tile, and SI that of
// the last, which may overlap the one before.
#define TILES(ROWS, count, BEGIN, READ, END, tile, step) \
	SUBQ    $count, SI;             \
tile:                               \
	CMPQ    DX, SI;                 \
	CMOVQGT SI, DX;                 \
	MOVQ    strip_biasRow(R14), CX; \
	MOVQ    DX, BX;                 \
	IMULQ   CX, BX;                 \
	ADDQ    strip_bias(R14), BX;    \
	ROWS(BEGIN);                    \
	MOVQ    DX, AX;                 \
	IMULQ   R8, AX;                 \
	ADDQ    strip_a(R14), AX;       \
	MOVQ    DX, DI;                 \
	IMULQ   R11, DI;                \
	ADDQ    strip_c(R14), DI;       \
	MOVQ    strip_b(R14), BX;       \
	MOVQ    strip_k(R14), CX;       \
step:                               \
	READ(Y12, Y13);                 \
	ROWS(MULTIPLY);                 \
	ADDQ    R10, AX;                \
	ADDQ    R11, BX;                \
	DECQ    CX;                     \
	JNZ     step;                   \
	ROWS(END);                      \
	ADDQ    $count, DX;             \
	CMPQ    DX, strip_m(R14);       \
	JLT     tile;                   \
	VZEROUPPER;                     \
	RET

// func stripAVX2(s *strip)
TEXT ·stripAVX2(SB), NOSPLIT, $0-8
	MOVQ         s+0(FP), R14
	MOVQ         strip_m(R14), SI
	MOVQ         strip_aRow(R14), R8
	LEAQ         (R8)(R8*2), R9
	LEAQ         (R8)(R8*4), R13
	MOVQ         strip_aStep(R14), R10
	MOVQ         strip_stride(R14), R11
	MOVQ         strip_mask(R14), R12
	VBROADCASTSS strip_floor(R14), Y15
	XORQ         DX, DX
	CMPL         60(R12), $0 // it is zero unless all 16 columns exist
	JEQ          partial
	CMPQ         SI, $6
	JLT          few
	TILES(SIX_ROWS, 6, START, LOAD, STORE, tile1, step1)

few:
	TILES(ONE_ROW, 1, START, LOAD, STORE, tile2, step2)

partial:
	CMPQ SI, $6
	JLT  fewPartial
	TILES(SIX_ROWS, 6, START_MASKED, LOAD_MASKED, STORE_MASKED, tile3, step3)

fewPartial:
	TILES(ONE_ROW, 1, START_MASKED, LOAD_MASKED, STORE_MASKED, tile4, step4)

// func dotsAVX2(s *strip)
TEXT ·dotsAVX2(SB), NOSPLIT, $0-8
	MOVQ   s+0(FP), R14
	MOVQ   strip_a(R14), SI
	MOVQ   strip_b(R14), BX
	MOVQ   strip_c(R14), DI
	MOVQ   strip_m(R14), DX
	MOVQ   strip_aRow(R14), R8
	MOVQ   strip_bias(R14), AX
	VMOVSS (AX), X2
	VMOVSS strip_floor(R14), X3

row:
	VXORPS Y0, Y0, Y0
	XORQ   CX, CX

step:
	VMOVUPS      (SI)(CX*1), Y1
	VFMADD231PS  (BX)(CX*1), Y1, Y0
	ADDQ         $32, CX
	CMPQ         CX, R8
	JLT          step
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VMOVHLPS     X0, X0, X1
	VADDPS       X1, X0, X0
	VMOVSHDUP    X0, X1
	VADDSS       X1, X0, X0
	VADDSS       X2, X0, X0
	VMAXSS       X0, X3, X0
	VMOVSS       X0, (DI)
	ADDQ         R8, SI
	ADDQ         $4, DI
	DECQ         DX
	JNZ          row
	VZEROUPPER
	RET

// func gateAVX2(dst, grad, out *float32, n int)
TEXT ·gateAVX2(SB), NOSPLIT, $0-32
	MOVQ   dst+0(FP), DI
	MOVQ   grad+8(FP), SI
	MOVQ   out+16(FP), BX
	MOVQ   n+24(FP), DX
	VXORPS Y0, Y0, Y0
	XORQ   CX, CX

step:
	VCMPPS  $1, (BX)(CX*4), Y0, Y1 // 0 < out
	VANDPS  (SI)(CX*4), Y1, Y1
	VMOVUPS Y1, (DI)(CX*4)
	ADDQ    $8, CX
	CMPQ    CX, DX
	JLT     step
	VZEROUPPER
	RET

#define SPLAT(bits, x, y) \
	MOVL         $bits, AX; \
	VMOVD        AX, x;     \
	VBROADCASTSS x, y

// e^x is 2^n × e^r, with n the nearest whole number to x / ln 2. The series for e^r ends at r^6 / 720.
// func expAVX2(dst, x *float32, n int)
TEXT ·expAVX2(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ x+8(FP), SI
	MOVQ n+16(FP), DX
	SPLAT(0x3fb8aa3b, X4, Y4)   // 1 / ln 2
	SPLAT(0x3f317218, X5, Y5)   // ln 2
	SPLAT(0xc1f00000, X6, Y6)   // -30
	SPLAT(0x3ab60b61, X7, Y7)   // 1/720
	SPLAT(0x3c088889, X8, Y8)   // 1/120
	SPLAT(0x3d2aaaab, X9, Y9)   // 1/24
	SPLAT(0x3e2aaaab, X10, Y10) // 1/6
	SPLAT(0x3f000000, X11, Y11) // 1/2
	SPLAT(0x3f800000, X12, Y12) // 1
	XORQ CX, CX

step:
	VMOVUPS      (SI)(CX*4), Y0
	VCMPPS       $1, Y0, Y6, Y3 // -30 < x
	VMULPS       Y4, Y0, Y1
	VROUNDPS     $0, Y1, Y1
	VFNMADD231PS Y5, Y1, Y0
	VMOVAPS      Y7, Y2
	VFMADD213PS  Y8, Y0, Y2
	VFMADD213PS  Y9, Y0, Y2
	VFMADD213PS  Y10, Y0, Y2
	VFMADD213PS  Y11, Y0, Y2
	VFMADD213PS  Y12, Y0, Y2
	VFMADD213PS  Y12, Y0, Y2
	VCVTPS2DQ    Y1, Y1
	VPSLLD       $23, Y1, Y1
	VPADDD       Y1, Y2, Y2
	VANDPS       Y3, Y2, Y2
	VMOVUPS      Y2, (DI)(CX*4)
	ADDQ         $8, CX
	CMPQ         CX, DX
	JLT          step
	VZEROUPPER
	RET
