// kbprove: none
// Both lemmas stand at one place.
// verdict: not VALID
#define LEMMAS(x, y) /*@ lemma first: x; lemma second: y; */
LEMMAS(1 < 2, 2 < 1)
