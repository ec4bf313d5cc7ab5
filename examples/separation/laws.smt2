; Laws that hold whatever P, Q and R say of the heap. A law is proved when its negation is unsat.
(declare-sort Loc 0)
(declare-heap (Loc Loc))
(declare-pred P ())
(declare-pred Q ())
(declare-pred R (Loc))
(declare-const x Loc)

(check-sat-assuming ((not (= (sep P Q) (sep Q P))))) ; expect: unsat
(check-sat-assuming ((not (= (sep P (sep Q (R x))) (sep (sep P Q) (R x)))))) ; expect: unsat
(check-sat-assuming ((not (= (sep P sep.emp) P)))) ; expect: unsat
(check-sat-assuming ((not (=> (sep P (wand P Q)) Q)))) ; expect: unsat
(check-sat-assuming ((not (=> P (wand Q (sep Q P)))))) ; expect: unsat
(check-sat-assuming ((not (= (wand (sep P Q) (R x)) (wand P (wand Q (R x))))))) ; expect: unsat
(check-sat-assuming ((not (= (sep (or P Q) (R x)) (or (sep P (R x)) (sep Q (R x))))))) ; expect: unsat
(check-sat-assuming ((not (=> (sep (and P Q) (R x)) (and (sep P (R x)) (sep Q (R x))))))) ; expect: unsat
(check-sat-assuming ((not (= (wand sep.emp P) P)))) ; expect: unsat
(check-sat-assuming ((not (=> (sep (wand P Q) (wand Q (R x))) (wand P (R x)))))) ; expect: unsat
(check-sat-assuming ((not (=> (and P (not Q)) (or P Q))))) ; expect: unsat

; These are not laws. `--model` shows a heap and predicates for which each fails.
(check-sat-assuming ((not (=> (sep P Q) P)))) ; expect: sat
(check-sat-assuming ((not (=> P (sep P P))))) ; expect: sat
(check-sat-assuming ((not (=> (and (sep P (R x)) (sep Q (R x))) (sep (and P Q) (R x)))))) ; expect: sat
