package kafkatest

import (
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// CommitInTransaction commits on partition 0 in a new transaction, for a group without members. It returns the
// function that ends the transaction. A later call for the same group waits until that end is written.
func (c *Cluster) CommitInTransaction(t testing.TB, group, topic string, offset int64) (end func(commit bool)) {
	t.Helper()
	// Older versions name topics, and keep the producer's epoch.
	client := c.NewClient(t, kgo.MaxVersions(kversion.V2_8_0()))
	ctx, id := Context(t), "transaction-"+group
	var producer *kmsg.InitProducerIDResponse
	ask := func(try func() (int16, error)) {
		Eventually(t, func() error {
			code, err := try()
			return errors.Join(err, kerr.ErrorForCode(code))
		})
	}
	ask(func() (_ int16, err error) {
		req := &kmsg.InitProducerIDRequest{
			TransactionalID:          &id,
			TransactionTimeoutMillis: 300000,
			ProducerID:               -1,
			ProducerEpoch:            -1,
		}
		producer, err = req.RequestWith(ctx, client)
		if err != nil {
			return 0, err
		}
		return producer.ErrorCode, nil
	})
	pid, epoch := producer.ProducerID, producer.ProducerEpoch
	ask(func() (int16, error) {
		req := &kmsg.AddOffsetsToTxnRequest{TransactionalID: id, ProducerID: pid, ProducerEpoch: epoch, Group: group}
		resp, err := req.RequestWith(ctx, client)
		if err != nil {
			return 0, err
		}
		return resp.ErrorCode, nil
	})
	ask(func() (int16, error) {
		partitions := []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: offset}}
		req := &kmsg.TxnOffsetCommitRequest{
			TransactionalID: id, ProducerID: pid, ProducerEpoch: epoch, Group: group, Generation: -1,
			Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: partitions}},
		}
		resp, err := req.RequestWith(ctx, client)
		if err != nil {
			return 0, err
		}
		return resp.Topics[0].Partitions[0].ErrorCode, nil
	})
	return func(commit bool) {
		req := &kmsg.EndTxnRequest{TransactionalID: id, ProducerID: pid, ProducerEpoch: epoch, Commit: commit}
		resp, err := req.RequestWith(ctx, client)
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
	}
}
