# shellcheck shell=bash
# For tests of whole programs.

# expect CODE COMMAND...: runs the command, which must exit with CODE. Its output is in $output.
expect() {
  local wanted=$1 code=0
  shift
  last_command=$*
  output=$("$@" 2>&1) || code=$?
  [[ $code == "$wanted" ]] || fail "exited with $code, not $wanted"
}

# says PATTERN...: each extended regular expression must match a line of the last output.
says() {
  local pattern
  for pattern in "$@"; do
    grep -qE -- "$pattern" <<<"$output" || fail "did not say: $pattern"
  done
}

fail() {
  printf '%s\n\nFAILED at line %s: %s\n  %s\n' "${output:-}" "${BASH_LINENO[-2]}" \
    "${last_command:-}" "$1" >&2
  exit 1
}
