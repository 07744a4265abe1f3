package egress

func compileRule(pattern string) Rule {
	if strings.HasPrefix(pattern, "*.") {
		return Rule{base: pattern[2:], wildcard: true}
	}
	return Rule{base: pattern}
}

func (r Rule) matchHost(host string) bool {
	if !r.wildcard {
		return host == r.base
	}
	return strings.HasSuffix(host, r.base)
}
