package foreign

func (r *reader) readJikkou() {
	// A ConfigMap may come after the topics that use it, or in another file.
	configMaps := map[string]node{}
	for _, doc := range r.docs[jikkou] {
		if doc.Get("kind").Text() == "ConfigMap" {
			name := r.text(doc.Get("metadata"), "name")
			if earlier, twice := configMaps[name]; twice {
				r.fail(doc, "the ConfigMap %s is declared twice, here and at %s", name, earlier.Pos())
			}
			r.only(doc, "a Jikkou ConfigMap", "apiVersion", "kind", "metadata", "data", "template")
			configMaps[name] = doc
		}
	}
	for _, doc := range r.docs[jikkou] {
		switch kind := r.text(doc, "kind"); {
		case isOldJikkou(doc):
			r.oldJikkouTopics(doc)
		case kind == "KafkaTopic":
			r.jikkouTopic(doc, configMaps)
		case kind == "KafkaTopicList":
			r.only(doc, "a Jikkou list", "apiVersion", "kind", "metadata", "items", "template")
			for _, item := range r.list(doc, "items") {
				r.jikkouTopic(item, configMaps, doc.Get("metadata"))
			}
		case kind != "ConfigMap":
			r.warn(doc, "the kind %q is not KafkaTopic or KafkaTopicList, so this is left out", kind)
		}
	}
}

// jikkouTopic reads a topic, which also has the labels and annotations of a list that it is in.
func (r *reader) jikkouTopic(doc node, configMaps map[string]node, listMeta ...node) {
	meta, spec := r.mapping(doc, "metadata"), r.mapping(doc, "spec")
	name := r.text(meta, "name")
	if name == "" {
		r.fail(doc, "the topic has no metadata.name")
	}
	var labels []node
	for _, m := range append([]node{meta}, listMeta...) {
		for _, mark := range []string{"jikkou.io/delete", "jikkou.io/ignore"} {
			if r.text(m.Get("annotations"), mark); isTrue(m.Get("annotations", mark)) {
				r.warn(doc, "%s has %s, so it is left out", name, mark)
				return
			}
		}
		labels = append(labels, m.Get("labels"), m.Get("annotations"))
	}
	r.only(doc, "a Jikkou topic", "apiVersion", "kind", "metadata", "spec", "status", "template")
	r.only(meta, "a Jikkou topic's metadata", "name", "labels", "annotations")
	r.only(spec, "a Jikkou topic's spec", "partitions", "replicas", "configs", "configMapRefs")
	t := r.add(name, meta.Get("name"), labels...)
	t.Partitions, t.Replicas = orDefault(r.count(spec, "partitions")), orDefault(r.count(spec, "replicas"))
	r.configure(t, r.mapping(spec, "configs"))
	// Jikkou lays the maps over the topic's own configs, not under them.
	for _, ref := range r.texts(spec, "configMapRefs") {
		if !configMaps[ref].Exists() {
			r.fail(spec.Get("configMapRefs"), "there is no ConfigMap %s; give its file with -f too", ref)
		}
		r.configure(t, r.mapping(configMaps[ref], "data"))
	}
}

func (r *reader) oldJikkouTopics(doc node) {
	for _, item := range r.list(doc, "topics") {
		r.only(item, "a Jikkou topic", "name", "partitions", "replication_factor", "configs")
		t := r.add(r.required(item, "name", "the topic"), item)
		t.Partitions, t.Replicas = orDefault(r.count(item, "partitions")), orDefault(r.count(item, "replication_factor"))
		r.configure(t, r.mapping(item, "configs"))
	}
}
