(declare-sort L 0)
(declare-datatype Node ((node (next L) (other L))))
(declare-heap (L Node))

; An acyclic segment.
(define-fun-rec ls ((from L) (to L)) Bool
  (or (and (= from to) sep.emp)
      (exists ((u L)) (and (distinct from to) (sep (pto from (node u nil)) (ls u to))))))

; A segment that may pass through its end, defined from the front and from the back.
(define-fun-rec path ((x L) (y L)) Bool
  (or (and (= x y) sep.emp) (exists ((u L)) (sep (pto x (node u nil)) (path u y)))))
(define-fun-rec back ((x L) (y L)) Bool
  (or (and (= x y) sep.emp) (exists ((u L)) (sep (back x u) (pto u (node y nil))))))

(define-fun-rec list ((x L)) Bool
  (ite (= x nil) sep.emp (exists ((u L)) (sep (pto x (node u nil)) (list u)))))

(define-fun-rec sized ((x L) (k Int)) Bool
  (or (and (= x nil) (= k 0) sep.emp)
      (exists ((u L)) (and (> k 0) (sep (pto x (node u nil)) (sized u (- k 1)))))))

(define-funs-rec ((even ((x L)) Bool) (odd ((x L)) Bool))
  ((or (and (= x nil) sep.emp) (exists ((u L)) (sep (pto x (node u nil)) (odd u))))
   (exists ((u L)) (sep (pto x (node u nil)) (even u)))))

(define-fun-rec dll ((first L) (last L) (before L) (after L)) Bool
  (or (and (= first after) (= last before) sep.emp)
      (exists ((u L))
        (and (distinct first after) (distinct last before)
             (sep (pto first (node u before)) (dll u last first after))))))

(define-fun-rec tree ((x L)) Bool
  (or (and (= x nil) sep.emp) (exists ((l L) (r L)) (sep (pto x (node l r)) (tree l) (tree r)))))

; A tree that lacks the subtree at y.
(define-fun-rec hole ((x L) (y L)) Bool
  (or (and (= x y) sep.emp)
      (exists ((l L) (r L)) (sep (pto x (node l r)) (hole l y) (tree r)))
      (exists ((l L) (r L)) (sep (pto x (node l r)) (tree l) (hole r y)))))

(declare-const a L)
(declare-const b L)
(declare-const c L)
(declare-const d L)
(declare-const e L)
(declare-const n Int)
