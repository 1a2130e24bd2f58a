# Your changes to Capitoline's defaults, which `capctl config check --json` prints. Upgrades never touch this file.
# Every user can read it, so it must hold no secret. Write paths in full.
#
# After a change:  capctl config check && sudo systemctl restart capitoline-runner capitoline-frontend
#
# providers:
#   claude: { spares: 4 }
#   antigravity: { enabled: false }
