# Capitoline's default configuration. Put your changes in the file that CAPITOLINE_OVERLAY names:
# maps merge, lists and scalars replace. Both daemons read it, so it must hold no secret.
# Keys that end in _s are seconds. Relative paths count from the working directory.

server:
  host: 127.0.0.1
  port: 8080
  open: false              # serve callers with no key; on a loopback address only
  access:                  # Cloudflare Access; off while both are empty
    team_domain: ""        # such as example.cloudflareaccess.com
    audience: ""           # the application's AUD tag
  cors_origins: []         # the origins whose pages may call from a browser, such as https://chat.example.com
  heartbeat_after_s: 50    # a plain call that takes longer starts its response, so that proxies do not cut it
  keepalive_s: 10          # the longest silence in a response that has started
  drain_s: 10              # how long calls under way may go on after a request to stop

limits:
  body_bytes: 33554432
  bodies_held_bytes: 268435456   # all request bodies in memory at once
  json_values: 250000            # in one request
  messages: 10000
  images: 16
  image_bytes: 10485760
  tools: 256
  schema_bytes: 262144
  answer_bytes: 16777216
  stored_responses_bytes: 268435456   # per project
  stored_responses_s: 2592000    # 30 days
  waiting_calls: 1024            # per provider
  claims: 500
  unfinished_jobs: 1000          # per project
  queue_wait_s: 120
  header_timeout_s: 30
  body_timeout_s: 120
  send_timeout_s: 300            # for a client that has stopped reading
  anonymous_connections: 1024    # those that have shown no credential yet

dispatch:
  attempts: 3
  backoff_s: 0.5           # before the second attempt; it doubles after that
  pause_margin_s: 60       # a spent quota pauses its model until the reset, and this much longer
  pause_s: 60              # the first pause when no reset is known; it doubles, up to 30 times this

notify:
  url_file: null           # a file that holds a URL to post plain text to, such as an ntfy topic

runner:
  user: null               # who the runner must be; null is whoever started it
  frontend_user: null      # the only user that may connect to it; null is the runner's own
  sandbox_root: null       # null: runner/sandboxes in the state directory
  grace_s: 10              # a CLI killed while it refreshes its token loses the login, so it gets this long to stop
  recheck_s: 30            # how often a provider that is down is checked, or a call let through to a refused login

usage:
  db_path: null            # null: frontend/usage.sqlite in the state directory

records:
  db_path: null            # consultations and stored responses; null: frontend/records.sqlite in the state directory

providers:
  claude:
    binary: claude
    concurrency: 8
    spares: 2
    primed_for_s: 300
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
      claude-opus: { cli_model: opus, lineage: claude-opus }
      claude-sonnet: { cli_model: sonnet, lineage: claude-sonnet }
      claude-haiku: { cli_model: haiku }
      claude-fable-1m: { cli_model: "fable[1m]" }
      claude-opus-1m: { cli_model: "opus[1m]" }
      claude-sonnet-1m: { cli_model: "sonnet[1m]" }
      claude-haiku-1m: { cli_model: "haiku[1m]" }

  codex:
    binary: codex
    concurrency: 8
    spares: 2
    primed_for_s: 300
    memory_mb: 150
    args: [app-server, --strict-config]
    # Written to each call's config.toml. The features to turn off, and the catalog, come from the installed binary.
    cli_settings:
      web_search: disabled
      project_doc_max_bytes: 0
      tool_output_token_limit: 1000000
      include_permissions_instructions: false
      include_environment_context: false
      include_apps_instructions: false
      include_collaboration_mode_instructions: false
      agents: { enabled: false }
      analytics: { enabled: false }
      skills: { include_instructions: false, bundled: { enabled: false } }
      tools:
        update_plan: { enabled: false }
        experimental_request_user_input: { enabled: false }
    models:
      codex-image: { cli_model: gpt-*-luna, image: true }

  gemini:
    binary: gemini
    concurrency: 2
    spares: 1
    spares_for_s: 600
    memory_mb: 300
    args: [--acp, -e, none]
    env:
      NO_COLOR: 1
      GEMINI_CLI_NO_RELAUNCH: true
      GEMINI_CLI_TRUST_WORKSPACE: true
    # Written to each call's settings.json.
    cli_settings:
      security: { auth: { selectedType: gemini-api-key } }
      tools: { core: [], useRipgrep: false }
      general:
        maxAttempts: 1
        retryFetchErrors: false
        enableAutoUpdate: false
        enableAutoUpdateNotification: false
        plan: { enabled: false }
      model: { maxSessionTurns: 1, disableLoopDetection: true, skipNextSpeakerCheck: true }
      context: { includeDirectoryTree: false, memoryBoundaryMarkers: [] }
      privacy: { usageStatisticsEnabled: false }
      telemetry: { enabled: false }
      experimental: { enableAgents: false, dynamicModelConfiguration: true }
      skills: { enabled: false }
      hooksConfig: { enabled: false }
      advanced: { ignoreLocalEnv: true }

  antigravity:
    binary: agy
    concurrency: 4
    spares: 1
    spares_for_s: 600
    memory_mb: 300
    effort_names: true
    sandbox: { listen: true }   # it talks to a language server of its own on loopback
    args: [--output-format, stream-json, --input-format, stream-json, --disable-slash-commands, -p=]
    env:
      AGY_CLI_DISABLE_AUTO_UPDATE: true
      AGY_CLI_FORCE_FILE_TOKEN_STORAGE: true
    # Written to each call's settings.json.
    cli_settings:
      toolPermission: strict
      enableTerminalSandbox: true
      allowNonWorkspaceAccess: false
      useG1Credits: false
      enableTelemetry: false
      permissions:
        deny: ["read_file(*)", "write_file(*)", "command(*)", "read_url(*)", "execute_url(*)", "mcp(*)"]
    models:
      antigravity-gemini-pro: { cli_model: gemini-*-pro }
      antigravity-gemini-argon: { cli_model: gemini-*-argon }
      antigravity-gemini-flash: { cli_model: gemini-*-flash }
      antigravity-claude-opus: { cli_model: claude-opus-*, lineage: claude-opus }
      antigravity-claude-sonnet: { cli_model: claude-sonnet-*, lineage: claude-sonnet }
      antigravity-gpt-oss: { cli_model: gpt-oss-*b }
      antigravity-image:
        cli_model: gemini-*-flash
        image: true
        efforts: [low]
        allowance:
          images_5h: { calls: 12, window_s: 18000 }
          images_weekly: { calls: 58, window_s: 604800 }

# Each council is a model name. A seat takes the first model of its chain that can answer; * is the highest version.
council:
  capitoline: &panel
    seats:
      - { family: anthropic, chain: [claude-fable, claude-opus, claude-sonnet] }
      - { family: openai, chain: [codex-gpt-*-astra, codex-gpt-*-sol, codex-gpt-*-luna] }
      - family: google
        chain: [antigravity-gemini-argon, antigravity-gemini-pro, antigravity-gemini-flash, gemini-*-flash]
      - { family: open-weights, chain: [antigravity-gpt-oss] }
    judge:
      chain: [claude-opus, antigravity-claude-opus, codex-gpt-*-sol, codex-gpt-*-terra, claude-sonnet]
    chores:
      chain: [claude-haiku]
  capitoline-fast:
    <<: *panel
    ranking: false

# Whom a consultation asks. Like a council's seat, a vendor takes the first model of its chain that can answer.
consult:
  vendors:
    openai: [codex-gpt-*-astra, codex-gpt-*-sol, codex-gpt-*-luna]
    gemini: [antigravity-gemini-argon, antigravity-gemini-pro, antigravity-gemini-flash, gemini-*-flash]
    anthropic: [claude-fable, claude-opus, claude-sonnet]

# Environment variables of the same names, in capitals, override the first three.
jobs:
  max_concurrent_per_project: 4
  max_concurrent_total: 12
  max_jobs_per_project: 5000     # finished ones; the oldest go first
  retention_days: 30
  call_timeout_s: 900            # for each call of a job, in place of its provider's timeout_s

# List prices in US dollars per million tokens, by the vendor's id. The longest pattern that matches counts.
prices:
  date: "2026-10-04"
  models:
    claude-fable-*: { input: 10, cached: 0.25, output: 50 }
    claude-opus-*: { input: 4, cached: 0.20, output: 20 }
    claude-sonnet-*: { input: 2, cached: 0.20, output: 10 }
    claude-haiku-*: { input: 1, cached: 0.10, output: 5 }
    gpt-6-astra: { input: 10, cached: 1, output: 50 }
    gpt-6.1-sol: { input: 2, cached: 0.10, output: 10 }
    gpt-6-sol: { input: 2, cached: 0.20, output: 10 }
    gpt-6-luna: { input: 0.10, cached: 0.01, output: 0.50 }
    gpt-5.6-sol: { input: 4, cached: 0.40, output: 20 }
    gpt-5.6-terra: { input: 2, cached: 0.20, output: 12 }
    gpt-5.6-luna: { input: 0.20, cached: 0.02, output: 1.20 }
    gemini-4-argon*: { input: 4, cached: 0.20, output: 20 }
    gemini-3.1-pro*: { input: 2, cached: 0.20, output: 12 }
    gemini-3*-flash: { input: 1.50, cached: 0.15, output: 7.50 }
    gemini-3*-flash-preview: { input: 1.50, cached: 0.15, output: 7.50 }
    gemini-3*-flash-low: { input: 1.50, cached: 0.15, output: 7.50 }
    gemini-3*-flash-medium: { input: 1.50, cached: 0.15, output: 7.50 }
    gemini-3*-flash-high: { input: 1.50, cached: 0.15, output: 7.50 }
