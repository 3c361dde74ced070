# chdb needs glibc, so Alpine won't do.
FROM node:24-bookworm-slim AS build
WORKDIR /opt/weir
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
COPY --from=build /opt/weir /opt/weir
RUN chmod +x /opt/weir/dist/cli/weir.cjs \
    && ln -s /opt/weir/dist/cli/weir.cjs /usr/local/bin/weir \
    && install -d -o 1000 -g 1000 -m 700 /data
USER 1000:1000
ENV WEIR_DATA=/data
WORKDIR /data
VOLUME /data
EXPOSE 9347/tcp 6881-6888/udp
HEALTHCHECK --start-period=2m CMD ["node", "-e", "fetch('http://127.0.0.1:9347/readyz').then(async (reply) => { console.log(await reply.text()); process.exit(reply.ok ? 0 : 1); })"]
ENTRYPOINT ["weir"]
CMD ["run", "dht", "--serve", "--serve-host", "0.0.0.0"]
