int f(int n, float x) {
    break; // error@5: this 'break' is in no loop or switch
    switch (n) { default: continue; } // error@27: this 'continue' is in no loop
    case 1: ; // error@10: this label is in no switch
    switch (x) {} // error@13: a switch needs an integer, not 'float'
    switch (n) {
    case 1 ... 3: // note@10: it is here
    case 2: // error@10: the switch has this case already
    case n: // error@10: this must be an integer constant
    default:
    default: // error@5: the switch has this case already
        return; // error@9: this function must return 'int'
    }
}
void g(void) { return 1; } // error@23: a 'void' function cannot return a value
// -----
// twin: goto dnoe => goto done
void f(void) {
    goto dnoe; // error@10: there is no label 'dnoe' // help: did you mean 'done'?
done:;
}
// -----
void f(void) {
    again:; // note@5: the first definition is here
    again:; // error@5: 'again' is defined twice
    goto inside; // error@10: cannot enter a statement expression
    ({ inside: 1; });
}
// -----
// twin: if (n) return 1 => if (n) return 1; else return 2
int f(int n) {
    if (n) return 1;
} // warning@1: 'f' can reach its end without returning a value
int endless(void) { for (;;) {} }
int complete(int n) { switch (n) { case 0: return 1; default: return 2; } }
