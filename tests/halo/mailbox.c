#include "interop/exchange/mailbox.h"
#include "support/harness.h"

/* A handle from another node may happen to open some memory on this one. */
TEST(a_halo_mailbox_opens_only_under_its_own_name)
{
  skua_address address;
  void        *mailbox, *opened;

  OK(skua_mailbox_create(100, &mailbox, &address));
  OK(skua_mailbox_open(&address, &opened));
  assert_non_null(mailbox);
  assert_ptr_equal(opened, mailbox);
  address.block ^= 2;
  OK(skua_mailbox_open(&address, &opened));
  assert_null(opened);
  skua_mailbox_destroy(mailbox);
}

TEST(a_huge_halo_gets_no_mailbox)
{
  skua_address address;
  void        *mailbox, *opened;

  OK(skua_mailbox_create((size_t)1 << 30, &mailbox, &address));
  OK(skua_mailbox_open(&address, &opened));
  assert_null(mailbox);
  assert_null(opened);
}
