# One gateway on sled. Put workspace files in ./workspaces, and the variables that they name in ./secrets.env.
name: countersign

services:
  gateway:
    image: countersign
    build: { context: ../.., dockerfile: deploy/docker/Dockerfile }
    restart: unless-stopped
    stop_grace_period: 45s
    env_file: [{ path: secrets.env, required: false }]
    environment:
      COUNTERSIGN_CONFIG: /etc/countersign
      COUNTERSIGN_PUBLIC_URL: ${COUNTERSIGN_PUBLIC_URL:-http://127.0.0.1:8787}
    ports: ["127.0.0.1:8787:8787"]
    volumes:
      - ./workspaces:/etc/countersign:ro
      - state:/var/lib/countersign
    read_only: true
    tmpfs: ["/tmp:exec,mode=1777"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
