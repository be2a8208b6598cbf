// Makes the calls that its first argument names. A step that does not go as planned aborts it.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *make_file(void *number) {
    char name[32];
    sprintf(name, "t%ld", (long)number);
    assert(creat(name, 0600) >= 0);
    return NULL;
}

static void threads(void) {
    pthread_t all[64];
    for (long i = 0; i < 64; i++) assert(!pthread_create(&all[i], NULL, make_file, (void *)i));
    for (long i = 0; i < 64; i++) pthread_join(all[i], NULL);
}

static void descriptors(void) {
    assert(!mkdir("d", 0700));
    int folder = open("d", O_PATH);
    assert(openat(folder, "a", O_CREAT | O_WRONLY, 0600) >= 0);
    assert(!rename("d", "e"));
    assert(!linkat(folder, "a", folder, "../b", 0));
    assert(renameat2(folder, "a", AT_FDCWD, "b", RENAME_NOREPLACE) && errno == EEXIST);
    assert(rmdir("e") && errno == ENOTEMPTY);
    assert(open((char *)8, O_RDONLY) < 0 && errno == EFAULT);
    assert(openat(999, "c", O_RDONLY) < 0 && errno == EBADF);
    assert(rename("", "c") && errno == ENOENT);
    assert(syscall(SYS_io_uring_setup, 1, NULL) < 0 && errno == ENOSYS);
}

static void ignore(int signal) { (void)signal; }

// Children end, and are killed in mid-call, while their parent makes calls of its own.
static void signals(void) {
    struct sigaction action = { .sa_handler = ignore };
    assert(!sigaction(SIGCHLD, &action, NULL));
    for (int round = 0; round < 200; round++) {
        pid_t child = fork();
        assert(child >= 0);
        while (!child) access("child", F_OK);
        for (int i = 0; i < 10; i++) {
            if (i == 5) kill(child, SIGKILL);
            assert(!access(".", F_OK));
        }
        while (waitpid(child, NULL, 0) < 0) assert(errno == EINTR);
    }
}

static void deep(void) {
    char name[251] = { 0 };
    memset(name, 'x', 250);
    for (int i = 0; i < 20; i++) assert(!mkdir(name, 0700) && !chdir(name));
    for (int i = 0; i < 20; i++) assert(!chdir("..") && !rmdir(name));
}

int main(int count, char **words) {
    assert(count == 2);
    if (!strcmp(words[1], "threads")) threads();
    if (!strcmp(words[1], "descriptors")) descriptors();
    if (!strcmp(words[1], "signals")) signals();
    if (!strcmp(words[1], "deep")) deep();
    // `getpid` as an x32 program calls it.
    if (!strcmp(words[1], "foreign")) syscall(0x40000000 | SYS_getpid);
}
