# Capitoline's default configuration. Put your changes in the file that CAPITOLINE_OVERLAY names:
# maps merge, lists and scalars replace. Both daemons read it, so it must hold no secret.
# Keys that end in _s are seconds. Relative paths count from the working directory.

server:
  host: 127.0.0.1
  port: 8080
  open: false              # serve callers with no key; on a loopback address only
  heartbeat_after_s: 50    # a plain call that takes longer starts its response, so that proxies do not cut it
  keepalive_s: 10          # the longest silence in a response that has started
  drain_s: 10              # how long calls under way may go on after a request to stop

limits:
  body_bytes: 33554432
  bodies_held_bytes: 268435456   # all request bodies in memory at once
  messages: 10000
  images: 16
  image_bytes: 10485760
  answer_bytes: 16777216
  waiting_calls: 1024            # per provider
  queue_wait_s: 120
  header_timeout_s: 30
  body_timeout_s: 120

dispatch:
  attempts: 3
  backoff_s: 0.5           # before the second attempt; it doubles after that

runner:
  user: null               # who the runner must be; null is whoever started it
  frontend_user: null      # the only user that may connect to it; null is the runner's own
  sandbox_root: null       # null: runner/sandboxes in the state directory
  grace_s: 10              # a CLI killed while it refreshes its token loses the login, so it gets this long to stop
  recheck_s: 30            # how often a provider that is down is checked, or a call let through to a refused login

usage:
  db_path: null            # null: frontend/usage.sqlite in the state directory

providers:
  claude:
    binary: claude
    concurrency: 8
    spares: 2
    args:
      - -p
      - --input-format=stream-json
      - --output-format=stream-json
      - --verbose
      - --include-partial-messages
      - --thinking-display=summarized
      # No tools, commands, settings, hooks or saved sessions.
      - --tools
      - ""
      - --strict-mcp-config
      - --disable-slash-commands
      - --setting-sources
      - ""
      - --no-session-persistence
      - --permission-prompts=none
      - --safe-mode
      - --restricted
      - --max-turns=1
      # Without this the CLI sends an agent's prompt of its own.
      - --system-prompt
      - ""
    env:
      # Send the vendor the conversation and nothing else.
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1
      CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: 1
      CLAUDE_CODE_DISABLE_CURRENT_DATE: 1
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: 1
      CLAUDE_CODE_DISABLE_CLAUDE_MDS: 1
      DISABLE_COMPACT: 1
      # Text stays text: without these, @/a/path sends that file.
      CLAUDE_CODE_DISABLE_ATTACHMENTS: 1
      CLAUDE_CODE_DISABLE_FILE_MENTIONS: 1
      CLAUDE_CODE_DISABLE_ULTRATHINK: 1
      # One request to the model that was asked for. The CLI's own retries repeat text.
      CLAUDE_CODE_MAX_RETRIES: 0
      CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: 1
      CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK: 1
      CLAUDE_CODE_DISABLE_REFUSAL_RETRY: 1
      CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK: 1
    models:
      claude-fable: { cli_model: fable }
      claude-opus: { cli_model: opus }
      claude-sonnet: { cli_model: sonnet }
      claude-haiku: { cli_model: haiku }
      claude-fable-1m: { cli_model: "fable[1m]" }
      claude-opus-1m: { cli_model: "opus[1m]" }
      claude-sonnet-1m: { cli_model: "sonnet[1m]" }
      claude-haiku-1m: { cli_model: "haiku[1m]" }
