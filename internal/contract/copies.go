package contract

// A Copy is a store that is built from a state topic.
type Copy struct {
	Name string
	Pos  Pos
	Source
}

// An OtherCluster is one that sources and copies can name, as in kafka://NAME/TOPIC.
type OtherCluster struct {
	Bootstrap string // with ${VAR} unexpanded
	Config    string // the path of its client settings, or ""
	Dir       string // where a relative path starts
}

var clustersShape = named("Other clusters by name, for sources and copies.", object("", fields{
	"bootstrap": checked("Its brokers. ${VAR} is expanded.", notEmpty, "string"),
	"config":    checked("The file of its client settings, as for --command-config.", notEmpty, "string"),
}))

func buildClusters(n *Node) map[string]OtherCluster {
	clusters := map[string]OtherCluster{}
	for _, name := range n.names() {
		config := n.Get(name, "config")
		clusters[name] = OtherCluster{Bootstrap: n.Get(name, "bootstrap").Text(), Config: config.Text()}
	}
	return clusters
}

func (s *State) addCopies(n *Node, topicPrefix string) error {
	for _, name := range n.names() {
		s.Copies = append(s.Copies, Copy{name, n.Get(name).pos, buildSource(n.Get(name), topicPrefix)})
	}
	return nil
}
