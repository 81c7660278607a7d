version: "2"
overrides:
  go:
    rename: {user_id: Customer}
sql:
  - engine: sqlite
    schema: queries/schema.gen.sql
    queries: queries
    gen:
      go: {out: db}
  - engine: sqlite
    schema: [./styled/migrations/*.sql]
    queries: [styled/]
    gen:
      go:
        package: store
        out: styled/store
        emit_exact_table_names: true
        emit_interface: true
        emit_json_tags: true
        emit_methods_with_db_argument: true
        emit_params_struct_pointers: true
        emit_pointers_for_null_types: true
        emit_result_struct_pointers: true
        initialisms: [at, addr]
        query_parameter_limit: 0
        wrap_errors: true
