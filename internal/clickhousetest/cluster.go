// Package clickhousetest runs ClickHouse servers on loopback, for tests and benchmarks.
package clickhousetest

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// The cluster that the servers form, and the users that they know beside "default".
const (
	ClusterName = "pair"
	Writer      = "writer"
	Reader      = "reader" // may only read
	Password    = "s3cret-pa55"
)

// ErrMissing means that no server is installed.
var ErrMissing = errors.New("clickhouse-server")

// Server is one process.
type Server struct {
	URL string // without a database

	program string
	args    []string
	dir     string
	cmd     *exec.Cmd
}

// StartCluster starts a server for each shard, with its files under dir. They have no ZooKeeper.
func StartCluster(dir string, shards int) ([]*Server, error) {
	program, err := exec.LookPath("clickhouse-server")
	if err != nil {
		// Debian puts it where only root's PATH looks.
		if program, err = exec.LookPath("/usr/sbin/clickhouse-server"); err != nil {
			return nil, ErrMissing
		}
	}
	ports, err := freePorts(2 * shards)
	if err != nil {
		return nil, err
	}
	var members strings.Builder
	for _, port := range ports[shards:] {
		fmt.Fprintf(&members, "<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>", port)
	}
	var servers []*Server
	for i := range shards {
		s := &Server{
			URL: fmt.Sprint("http://127.0.0.1:", ports[i]), dir: filepath.Join(dir, fmt.Sprint("shard", i)),
			program: program, args: []string{"--config-file=config.xml"},
		}
		servers = append(servers, s)
		if err := errors.Join(os.MkdirAll(s.dir, 0o700),
			os.WriteFile(filepath.Join(s.dir, "config.xml"), fmt.Appendf(nil, config, ports[i], ports[shards+i], s.dir, members.String()), 0o600),
			os.WriteFile(filepath.Join(s.dir, "users.xml"), []byte(users), 0o600), s.Start()); err != nil {
			Stop(servers)
			return nil, err
		}
	}
	return servers, nil
}

// StartScript starts a Node script that takes a port and a directory, and answers like a server.
func StartScript(dir, script string) (*Server, error) {
	ports, err := freePorts(1)
	if err != nil {
		return nil, err
	}
	s := &Server{URL: fmt.Sprint("http://127.0.0.1:", ports[0]), dir: dir, program: "node", args: []string{script, fmt.Sprint(ports[0]), dir}}
	return s, s.Start()
}

const config = `<yandex>
	<logger><level>warning</level><console>1</console></logger>
	<listen_host>127.0.0.1</listen_host>
	<interserver_http_host>127.0.0.1</interserver_http_host>
	<http_port>%d</http_port>
	<tcp_port>%d</tcp_port>
	<path>%s/data/</path>
	<mark_cache_size>536870912</mark_cache_size>
	<users_config>users.xml</users_config>
	<remote_servers><` + ClusterName + `>%s</` + ClusterName + `></remote_servers>
</yandex>`

const (
	fromLoopback = "<networks><ip>127.0.0.1</ip></networks><quota>default</quota>"
	users        = `<yandex>
	<profiles><default><interactive_delay>2000</interactive_delay></default><readonly><readonly>1</readonly></readonly></profiles>
	<quotas><default/></quotas>
	<users>
		<default><password/><profile>default</profile>` + fromLoopback + `</default>
		<writer><password>` + Password + `</password><profile>default</profile>` + fromLoopback + `</writer>
		<reader><password>` + Password + `</password><profile>readonly</profile>` + fromLoopback + `</reader>
	</users>
</yandex>`
)

func freePorts(n int) ([]int, error) {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// Start starts a stopped server, and waits until it answers.
func (s *Server) Start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(s.program, s.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.cmd = cmd
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if response, err := http.Get(s.URL + "/ping"); err == nil {
			return response.Body.Close()
		}
	}
	s.Kill()
	text, _ := os.ReadFile(log.Name())
	return fmt.Errorf("%s did not start: %s", s.program, text)
}

// Kill ends the server at once, as a crash would.
func (s *Server) Kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // it may have ended already
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}

// Stop kills the servers.
func Stop(servers []*Server) {
	for _, s := range servers {
		s.Kill()
	}
}
