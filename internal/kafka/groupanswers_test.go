package kafka

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/topicguard/topicguard/internal/model/cluster"
)

func describingGroup(edit func(*kmsg.DescribeGroupsResponseGroup)) fault {
	return answering(func(r *kmsg.DescribeGroupsResponse) { edit(&r.Groups[0]) })
}

func listedAs(kind string) fault {
	return answering(func(r *kmsg.ListGroupsResponse) { r.Groups[0].GroupType = kind })
}

var (
	groupNotFound  = describingGroup(func(g *kmsg.DescribeGroupsResponseGroup) { g.ErrorCode = kerr.GroupIDNotFound.Code })
	groupDead      = describingGroup(func(g *kmsg.DescribeGroupsResponseGroup) { g.State = "Dead" })
	groupDenied    = describingGroup(func(g *kmsg.DescribeGroupsResponseGroup) { g.ErrorCode = kerr.GroupAuthorizationFailed.Code })
	notListed      = answering(func(r *kmsg.ListGroupsResponse) { r.Groups = nil })
	listingRefused = answering(func(r *kmsg.ListGroupsResponse) { r.Groups, r.ErrorCode = nil, kerr.UnknownServerError.Code })
)

func TestAGroupIsAbsentOrIdleOnlyIfEveryAnswerSaysSo(t *testing.T) {
	member := func(protocol string, assignment ...byte) fault {
		return describingGroup(func(g *kmsg.DescribeGroupsResponseGroup) {
			g.ProtocolType, g.Members = protocol, []kmsg.DescribeGroupsResponseGroupMember{{MemberID: "m", MemberAssignment: assignment}}
		})
	}
	modern := both(groupNotFound, listedAs("consumer"))
	checkOutcomes(t, []outcome{
		{"sound", sound, "classic idle=true whole=true"},
		{"listed with no type", listedAs(""), "classic idle=true whole=true"},
		{"not found", both(groupNotFound, notListed), "absent"},
		{"dead", both(groupDead, notListed), "absent"},
		{"denied", both(groupDenied, notListed), "unknown: .*permission denied.*"},
		{"denied and shown as dead", both(both(groupDenied, groupDead), notListed), "unknown: .*permission denied.*"},
		{"hung up", hangingUp(kmsg.DescribeGroups), "unknown: describing the group: .*"},
		{"not found, but listed", groupNotFound, "unknown: the group appeared.*"},
		{"not found, and no listing", both(groupNotFound, listingRefused), "unknown: .*UNKNOWN_SERVER_ERROR"},
		{"not found, and hung up on listing", both(groupNotFound, hangingUp(kmsg.ListGroups)), "unknown: describing the group: .*"},
		{"not found, and its coordinator is gone", both(both(groupNotFound, notListed), replacedAfter[*kmsg.DescribeGroupsResponse]()), "unknown: describing the group: .*"},
		{"a share group, and refused", both(groupNotFound, listedAs("Share")), "unknown: .*GROUP_ID_NOT_FOUND"},
		{"KIP-848, and refused", modern, "unknown: .*GROUP_ID_NOT_FOUND"},
		{"KIP-848, and hung up", both(modern, hangingUp(kmsg.ConsumerGroupDescribe)), "unknown: describing the group: .*"},
		{"a member that holds nothing yet", member("consumer"), "classic idle=false whole=true"},
		{"an assignment that is none", member("consumer", 9), "classic idle=false whole=false"},
		{"Connect", member("connect"), "connect idle=false whole=false"},
	}, func(t *testing.T, c *Client) any {
		g := c.Read(t.Context(), cluster.Query{Groups: []string{"g"}}).Group("g")
		if g.Absent() {
			return "absent"
		}
		return told(g.Exists.Known, fmt.Sprintf("%s idle=%v whole=%v", g.Kind, g.Idle(), g.Assignments.Whole), g.Exists.Why)
	})
}

func TestPositionsThatWereNotReadAreUnknown(t *testing.T) {
	fetching := func(edit func(*kmsg.OffsetFetchResponseGroup)) fault {
		return answering(func(r *kmsg.OffsetFetchResponse) { edit(&r.Groups[0]) })
	}
	checkOutcomes(t, []outcome{
		{"sound", sound, "1 of 1"},
		{"denied", fetching(func(g *kmsg.OffsetFetchResponseGroup) { g.ErrorCode = kerr.GroupAuthorizationFailed.Code }), "unknown: .*group's offsets: permission denied.*"},
		{"one partition refused", fetching(func(g *kmsg.OffsetFetchResponseGroup) {
			g.Topics[0].Partitions[0].ErrorCode = kerr.TopicAuthorizationFailed.Code
		}), "unknown: .*group's offsets: permission denied.*"},
		{"hung up", hangingUp(kmsg.OffsetFetch), "unknown: .*group's offsets: .*"},
		{"absent", both(groupNotFound, notListed), "unknown: "},
		{"a share group", both(groupNotFound, listedAs("share")), "unknown: "},
		{"no end", offsetRefused, "unknown: reading the end of the log: .*"},
	}, func(t *testing.T, c *Client) any {
		g := c.Read(t.Context(), cluster.Query{Topics: []string{"a"}, Groups: []string{"g"}, Offsets: map[string][]string{"g": {"a"}}}).Group("g")
		p, read := g.Positions["a"][0]
		return told(read, fmt.Sprint(p.Committed, " of ", p.End.Value), g.WhyNoPositions)
	})
}

func TestAListOfGroupsThatMayBeShortSaysSo(t *testing.T) {
	permitting := func(operations int32, code int16) fault {
		return answering(func(r *kmsg.DescribeClusterResponse) { r.ClusterAuthorizedOperations, r.ErrorCode = operations, code })
	}
	const describe = 1 << kmsg.ACLOperationDescribe
	checkOutcomes(t, []outcome{
		{"sound", permitting(describe, 0), "<nil>; <nil>"},
		{"listing refused", listingRefused, "listing groups: .*UNKNOWN_SERVER_ERROR; .*"},
		{"no Describe", permitting(0, 0), "<nil>; groups may be hidden.*permission denied.*"},
		{"permissions refused", permitting(describe, kerr.UnknownServerError.Code), "<nil>; groups may be hidden.*UNKNOWN_SERVER_ERROR"},
		{"hung up on permissions", hangingUp(kmsg.DescribeCluster), "<nil>; groups may be hidden.*"},
	}, func(t *testing.T, c *Client) any {
		return fmt.Sprintf("%v; %v", c.ReadAllGroups(t.Context(), cluster.New()), c.SeesAllGroups(t.Context()))
	})
}

func TestAPatternIsNoListOfTopics(t *testing.T) {
	g := modernGroup(kmsg.ConsumerGroupDescribeResponseGroup{Members: []kmsg.ConsumerGroupDescribeResponseGroupMember{
		{SubscribedTopics: []string{"a"}, SubscribedTopicRegex: new("b.*")},
	}}, nil)
	if got := g.Members[0].Subscribed; got != nil {
		t.Errorf("the member is said to read only %v", got)
	}
}
