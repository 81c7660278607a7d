// Puts chDB, the embedded build of current ClickHouse, behind as much of the
// HTTP interface as runtally uses. NODE_PATH must lead to the chdb package.
const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { join } = require("node:path");
const { buffer } = require("node:stream/consumers");
const { Session } = require("chdb");

const [port, dir] = process.argv.slice(2);
const session = new Session(join(dir, "data"));
const rowsFile = join(dir, "rows.bin");

createServer(async (request, response) => {
  const body = await buffer(request);
  let query = new URL(request.url, "http://127.0.0.1").searchParams.get("query");
  if (query) {
    writeFileSync(rowsFile, body);
    query = query.replace(/FORMAT RowBinary$/, `FROM INFILE '${rowsFile}' $&`);
  }
  try {
    response.end(session.query(query ?? (body.toString() || "SELECT 1"), "TabSeparated"));
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
}).listen(Number(port), "127.0.0.1");
