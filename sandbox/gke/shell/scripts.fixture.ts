/** Scripts, each with its output and exit code when its arguments are `one` and `two words`. dash must agree. */
export const SCRIPTS: [script: string, stdout: string, exitCode?: number][] = [
  [
    `for a in "$@"; do echo "[$a]"; done; for a in $*; do echo $a; done; echo $#`,
    "[one]\n[two words]\none\ntwo\nwords\n2\n",
  ],
  [`shift 2; set -- "$@" "" x; echo $#`, "2\n"],
  [`p=/a/b.c/d.e; echo \${p#*/} \${p##*/} \${p%.*} \${p%%.*} \${#p}`, "a/b.c/d.e d.e /a/b.c/d /a/b 10\n"],
  [`e=; echo "\${e:-d}" "\${e-d}|" \${u:+x} "\${u:=v}" $u \${1:+"a  b"}`, "d | v v a  b\n"],
  [`x='a  *'; echo "$x" '$x' \\$x "a\\"b"`, 'a  * $x $x a"b\n'],
  [`x=$(echo a; echo; exit 3); echo "$? $x|$(echo "$(echo "b  c")")"`, "3 a|b  c\n"],
  [`n=7; echo $(( (n + 1) * 2 % 5 )) $((0x4000 >> 14 & 1)) $((-n / 2))`, "1 1 -3\n"],
  [`true && false || echo a; ! false && echo b; false | true; echo $?`, "a\nb\n0\n"],
  [`x=1; (x=2; exit 4); echo $? $x; { x=3; }; echo $x`, "4 1\n3\n"],
  [`if false; then echo a; elif [ 2 -gt 1 ]; then echo b; else echo c; fi`, "b\n"],
  [
    `for i in 1 2 3; do for j in a b; do [ $i = 2 ] && continue 2; [ $i = 3 ] && break 2; echo $i$j; done; done`,
    "1a\n1b\n",
  ],
  [
    `w='*'; for v in ab 'a*' 7; do case $v in a"$w") echo star ;; [0-9] | x) echo digit ;; *) echo other; esac; done`,
    "other\nstar\ndigit\n",
  ],
  [`f() { local v=in; echo "$1 $v"; return 5; }; v=out; f arg; echo $? $v $1`, "arg in\n5 out one\n"],
  [
    `printf 'a:b:c\\n d  e \\n' | { IFS=: read -r x y; read -r z; echo "$x|$y|$z"; read q; echo $?; }`,
    "a|b:c|d  e\n1\n",
  ],
  [`A=1; export B=2; C=3 sh -c 'echo "$A|$B|$C"'; echo "$C|"`, "|2|3\n|\n"],
  [
    `d=$(mktemp -d); cd "$d"; echo a > x1; echo b >> x1; : > x2; echo x* y*; cat < x1; cd /; rm -rf "$d"`,
    "x1 x2 y*\na\nb\n",
  ],
  [`{ echo out; echo err >&2; } 2>&1 >/dev/null`, "err\n"],
  [`(exit 6) & wait $!; echo $?; sleep 100 & kill $!; wait $!; echo $?`, "6\n143\n"],
  [`trap 'echo bye' EXIT; set -e; false || true; if false; then :; fi; false; echo unreached`, "bye\n", 1],
  [`set -u; echo $missing`, "", 2],
  [
    `timeout 0.01 sleep 100; echo $?; timeout 9 no-such-tool; echo $?; command -v no-such-tool || echo none`,
    "124\n127\nnone\n",
  ],
  [`printf '%s=%03d %-3s|\\n' a 7 x b 12 y`, "a=007 x  |\nb=012 y  |\n"],
  [`seq 8 11 | sort -r | head -n 3 | tail -n 2 | tr '\\n' ' '; echo a,b,c | cut -d, -f2- | tr a-b A-B`, "8 11 B,c\n"],
  [`printf 'ab\\na+\\nc\\n' | grep 'a+'; printf 'ab\\nc\\n' | grep -cE 'a|c'; echo x | grep -q y`, "a+\n2\n", 1],
  [`if true; then echo a`, "", 2],
];
