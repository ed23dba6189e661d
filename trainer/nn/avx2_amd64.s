#include "go_asm.h"
#include "textflag.h"

// One row of a tile: multiply its element of A into the row of B held in Y8 and Y9.
#define ROW(address, low, high) \
	VBROADCASTSS address, Y10; \
	VFMADD231PS  Y8, Y10, low; \
	VFMADD231PS  Y9, Y10, high

#define FOUR_ROWS \
	ROW((AX), Y0, Y1); \
	ROW((AX)(R8*1), Y2, Y3); \
	ROW((AX)(R8*2), Y4, Y5); \
	ROW((AX)(R9*1), Y6, Y7)

#define LOAD_MASKED(pointer, low, high) \
	VMASKMOVPS (pointer), Y14, low; \
	VMASKMOVPS 32(pointer), Y15, high

#define START_TILE \
	MOVQ strip_bias(R14), AX; \
	LOAD_MASKED(AX, Y0, Y1); \
	MOVQ SI, AX; \
	MOVQ strip_b(R14), BX; \
	MOVQ strip_k(R14), CX

#define NEXT_STEP(label) \
	ADDQ R10, AX; \
	ADDQ R11, BX; \
	DECQ CX; \
	JNZ  label

#define STORE(low, high) \
	VMAXPS  low, Y13, low; \
	VMAXPS  high, Y13, high; \
	VMOVUPS low, (DI); \
	VMOVUPS high, 32(DI); \
	ADDQ    R11, DI

// Masked stores are slow on some processors, so only a partial strip uses them.
#define STORE_MASKED(low, high) \
	VMAXPS     low, Y13, low; \
	VMAXPS     high, Y13, high; \
	VMASKMOVPS low, Y14, (DI); \
	VMASKMOVPS high, Y15, 32(DI); \
	ADDQ       R11, DI

// func stripAVX2(s *strip)
TEXT ·stripAVX2(SB), NOSPLIT, $0-8
	MOVQ         s+0(FP), R14
	MOVQ         strip_a(R14), SI
	MOVQ         strip_c(R14), DI
	MOVQ         strip_m(R14), DX
	MOVQ         strip_aRow(R14), R8
	LEAQ         (R8)(R8*2), R9
	MOVQ         strip_aStep(R14), R10
	MOVQ         strip_stride(R14), R11
	VBROADCASTSS strip_floor(R14), Y13
	MOVQ         strip_mask(R14), AX
	VMOVDQU      (AX), Y14
	VMOVDQU      32(AX), Y15
	MOVL         60(AX), R12           // not zero if all 16 columns exist

tile:
	CMPQ    DX, $4
	JLT     row
	START_TILE
	VMOVAPS Y0, Y2
	VMOVAPS Y1, Y3
	VMOVAPS Y0, Y4
	VMOVAPS Y1, Y5
	VMOVAPS Y0, Y6
	VMOVAPS Y1, Y7
	LEAQ    (SI)(R8*4), SI
	SUBQ    $4, DX
	TESTL   R12, R12
	JZ      partial

whole:
	VMOVUPS (BX), Y8
	VMOVUPS 32(BX), Y9
	FOUR_ROWS
	NEXT_STEP(whole)
	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	JMP     tile

partial:
	LOAD_MASKED(BX, Y8, Y9)
	FOUR_ROWS
	NEXT_STEP(partial)
	STORE_MASKED(Y0, Y1)
	STORE_MASKED(Y2, Y3)
	STORE_MASKED(Y4, Y5)
	STORE_MASKED(Y6, Y7)
	JMP tile

row:
	TESTQ DX, DX
	JZ    done
	START_TILE
	ADDQ  R8, SI
	DECQ  DX

single:
	LOAD_MASKED(BX, Y8, Y9)
	ROW((AX), Y0, Y1)
	NEXT_STEP(single)
	TESTL R12, R12
	JZ    narrow
	STORE(Y0, Y1)
	JMP   row

narrow:
	STORE_MASKED(Y0, Y1)
	JMP row

done:
	VZEROUPPER
	RET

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
