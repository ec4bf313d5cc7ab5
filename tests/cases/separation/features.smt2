(set-logic QF_ALL)
(set-info :source "says ""hello"" (twice")
(declare-sort Ref 0)
(define-sort Number () Int)
(declare-datatypes ((Pair 0) (Item 0))
  (((pair (item Item) (|the link| Ref))) ((made (key Number) (marked Bool)))))
(declare-heap (Ref Pair) (Int Int))
(declare-const x Ref)
(declare-fun p () Pair)
(declare-const i Int)
(declare-fun f (Ref) Int)

(push 1)
(assert (! (pto x p) :named cell))
(assert (let ((k (key (item p)))) (and (< 3 k 5) (marked (item p)))))
(check-sat) ; expect: sat
(check-sat-assuming ((not (pto x (pair (made 4 true) (|the link| p)))))) ; expect: unsat
(check-sat-assuming ((= x (as nil Ref)))) ; expect: unsat
(check-sat-assuming ((distinct (f x) (f (|the link| p)) (- 7)))) ; expect: sat
(pop 1)

; Any number may be nil.
(check-sat-assuming ((pto 0 i))) ; expect: sat
(check-sat-assuming ((pto 0 i) (= 0 (as sep.nil Int)))) ; expect: unsat
(check-sat-assuming ((sep (pto i 1) (pto (+ i 1) 2) (pto (- (* 2 i) i) 3)))) ; expect: unsat
(check-sat-assuming ((sep (pto (div i 2) (mod i 2)) (pto (abs i) 0) (_ emp Int Int)) (< i 0))) ; expect: sat
(check-sat-assuming ((xor (=> sep.emp false) sep.emp) (pto i i))) ; expect: sat
(check-sat-assuming ((pto i 1) (forall ((v Int)) (not (pto i v))))) ; expect: unsat

; There are only two Booleans.
(declare-const u Bool)
(declare-const v Bool)
(check-sat-assuming ((distinct u v (marked (item p))))) ; expect: unsat

; What is not modelled leaves open only what depends on it.
(declare-const r Real)
(declare-datatype Colour ((red) (black)))
(assert (> r 0.5))
(assert (distinct red black))
(check-sat) ; expect: unknown
(assert (sep (pto x p) (pto x p)))
(check-sat) ; expect: unsat
(exit)
(check-sat)
