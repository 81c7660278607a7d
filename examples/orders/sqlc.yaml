version: "2"
sql:
  - engine: sqlite
    schema: queries/schema.gen.sql
    queries: queries
    gen:
      go:
        package: db
        out: db
