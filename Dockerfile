FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /topicguard ./cmd/topicguard

# It has no shell, so --before, --tunnel and --rebuild need an image of your own.
FROM gcr.io/distroless/static:nonroot
COPY --from=build /topicguard /usr/local/bin/topicguard
ENTRYPOINT ["topicguard"]
