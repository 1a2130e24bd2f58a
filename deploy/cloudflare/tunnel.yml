# An example for /etc/cloudflared/config.yml. `cloudflared tunnel create capitoline` prints the tunnel's id.
tunnel: TUNNEL_ID
credentials-file: /etc/cloudflared/TUNNEL_ID.json

originRequest:
  # Below limits.header_timeout_s, when the gateway closes an idle connection: a POST sent at that moment would be lost.
  keepAliveTimeout: 20s

ingress:
  # Do not set httpHostHeader: the gateway compares a browser's Origin with the Host that it asked for.
  - hostname: ai.example.com
    service: http://127.0.0.1:8080
  - service: http_status:404
