# The server and the command line. It holds no PostgreSQL, so it needs DATABASE_URL. See doc/docker.md.
FROM node:24-alpine AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-alpine
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY doc/examples doc/examples
RUN ln -s /app/dist/apps/cli/src/main.js /usr/local/bin/runledger && mkdir -m 700 /data && chown node:node /data

ENV NODE_ENV=production RUNLEDGER_DATA=/data
# A number, so that Kubernetes can check runAsNonRoot. It is the base image's user "node".
USER 1000:1000
VOLUME /data
EXPOSE 7433
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7433/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["runledger"]
CMD ["serve", "--host", "0.0.0.0"]
