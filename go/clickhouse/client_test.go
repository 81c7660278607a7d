package clickhouse_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/runtally/runtally/go/clickhouse"
)

// The tests against real servers are those of package fleet.

func answering(t *testing.T, status int, body string) *clickhouse.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	db, err := clickhouse.Open(strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"/usage", clickhouse.Access{})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestOnlyAnAcknowledgementIsSuccess(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{http.StatusOK, "<html>Sign in</html>", "not from ClickHouse"},
		{http.StatusFound, "", "status 302"},
		{http.StatusBadGateway, "hunter2", "status 502"},
		{http.StatusForbidden, "Code: 516. DB::Exception: me: Authentication failed", "password is wrong"},
		{http.StatusInternalServerError, "Code: 252. DB::Exception: Too many\nparts. (TOO_MANY_PARTS)\n", "error 252: Too many parts"},
	} {
		err := answering(t, c.status, c.body).Insert(t.Context(), &clickhouse.Table{Name: "t"}, nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%d %q gave %v, want %q", c.status, c.body, err, c.want)
		}
	}
}

func TestBadURLsAreNotRepeated(t *testing.T) {
	for _, url := range []string{"hunter2", "tcp://me:hunter2@host/db", "http://me:hunter2@host", "http://host/db?password=hunter2", "http://me:hunter2/x@host/db", "http://host/a/hunter2"} {
		if _, err := clickhouse.Open(url, clickhouse.Access{}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestRows(t *testing.T) {
	table := &clickhouse.Table{Columns: []clickhouse.Column{{Type: clickhouse.String}, {Type: clickhouse.String}, {Type: clickhouse.Float64}, {Type: clickhouse.Int64}}}
	read := func(body string) (got string, err error) {
		err = answering(t, http.StatusOK, body).Query(t.Context(), "", func(row *clickhouse.Row) error {
			got = fmt.Sprintf("%#v", row.Values(table))
			return nil
		})
		return got, err
	}
	if got, err := read(`\\N\t\'` + "\t\\N\t0.5\t-7\n"); err != nil || got != `[]interface {}{"\\N\t'", interface {}(nil), 0.5, -7}` {
		t.Errorf("got %s, %v", got, err)
	}
	for _, body := range []string{"a\tb\t0.5\n", "a\tb\t0.5\tseven\n"} {
		if _, err := read(body); err == nil || errors.Is(err, clickhouse.ErrDenied) {
			t.Errorf("%q: %v", body, err)
		}
	}
}

func FuzzQuote(f *testing.F) {
	for _, seed := range []string{"", `'; DROP TABLE t; --`, `\'`, "\x00\n\xff", `名"前`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		literal := clickhouse.Quote(text)
		inside := literal[1 : len(literal)-1]
		// Go reads \xHH as ClickHouse does.
		back, err := strconv.Unquote(`"` + strings.ReplaceAll(inside, `"`, `\"`) + `"`)
		if err != nil || back != text || strings.Contains(inside, "'") {
			t.Errorf("%q became %s", text, literal)
		}
	})
}
