; When do two list segments make one?
(declare-sort Loc 0)
(declare-datatype Node ((node (next Loc))))
(declare-heap (Loc Node))

(define-fun-rec lseg ((from Loc) (to Loc)) Bool
  (or (and (= from to) sep.emp)
      (exists ((second Loc))
        (and (distinct from to) (sep (pto from (node second)) (lseg second to))))))

(declare-const x Loc)
(declare-const y Loc)
(declare-const z Loc)
(assert (sep (lseg x y) (lseg y z)))
(assert (not (lseg x z)))

; Always, if the second ends at nil.
(check-sat-assuming ((= z sep.nil))) ; expect: unsat

; Otherwise it may end inside the first.
(check-sat) ; expect: sat
