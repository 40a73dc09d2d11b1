# shellcheck shell=bash
# For scripts that try a program from outside. `serve COMMAND...` starts it on a free port of loopback, in an empty
# folder with a small workspace, and sets $url. Everything goes when the script ends.

scratch=$(mktemp -d)
gateway=
trap 'stop; rm -rf "$scratch"' EXIT

export COUNTERSIGN_ADMIN_TOKEN=the-admins-token DESK_SECRET=the-desks-secret OPS_TOKEN=the-token-of-the-agent-ops

serve() {
  local home
  home=$(mktemp -d -p "$scratch")
  # For a command that serves as another user.
  chmod 755 "$scratch"
  chmod 777 "$home"
  install -m 644 /dev/stdin "$home/acme.toml" <<'TOML'
people.sam = { name = "Sam", identities = ["desk:sam"] }
people.priya = { name = "Priya", identities = ["desk:priya"] }
channels.desk = { kind = "webhook", secret = { env = "DESK_SECRET" }, trust_senders = true }
agents.ops = { kind = "commands", sponsor = "sam", token = { env = "OPS_TOKEN" } }
TOML
  log=$home/log
  touch "$log"
  (cd "$home" && exec "$@" serve --config acme.toml --data-dir data --listen 127.0.0.1:0) >"$log" 2>&1 &
  gateway=$!
  until url=$(sed -n 's/^Countersign is listening on //p' "$log") && [[ $url ]]; do
    kill -0 "$gateway" || { cat "$log" >&2 && return 1; }
    sleep 0.1
  done
}

stop() {
  if [[ $gateway ]] && kill "$gateway" 2>/dev/null; then wait "$gateway" || true; fi
  gateway=
}
